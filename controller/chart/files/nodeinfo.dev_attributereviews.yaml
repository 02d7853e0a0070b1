---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: attributereviews.nodeinfo.dev
spec:
  group: nodeinfo.dev
  names:
    kind: AttributeReview
    listKind: AttributeReviewList
    plural: attributereviews
    singular: attributereview
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          AttributeReview asks which node attributes the pods of its namespace may ask
          for. It can be created only as a dry run, which returns it with the answer.
          `kubectl nodeinfo list` does that.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: The controller's answer. It is absent if the controller is
              down.
            properties:
              failure:
                description: Why the controller has no list to give now. Asking again
                  may succeed.
                type: string
              list:
                description: What the namespace may ask for.
                properties:
                  attributes:
                    description: The attributes, in order of name.
                    items:
                      description: Attribute is one thing that a namespace may ask
                        for.
                      properties:
                        help:
                          description: What it is for, in the words of the policy's
                            author.
                          type: string
                        name:
                          description: The name by which a pod asks for it, such as
                            value/rack.
                          type: string
                        nodes:
                          description: Whether a pod gets it on "all" nodes, or only
                            on "some".
                          enum:
                          - all
                          - some
                          type: string
                      required:
                      - name
                      - nodes
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  projected:
                    description: |-
                      The keys that projections put on the namespace's pods, of those whose
                      attribute is offered.
                    items:
                      description: ProjectedKey is something that a namespace's pods
                        get without asking.
                      properties:
                        attribute:
                          description: The attribute that it is set to.
                          type: string
                        in:
                          description: The part of the pod that it is in.
                          enum:
                          - label
                          - annotation
                          - env
                          type: string
                        key:
                          description: The key of the label or annotation, or the
                            name of the env var.
                          type: string
                        podSelector:
                          description: The labels that a pod must have to get it.
                            It is absent if every pod does.
                          type: string
                      required:
                      - attribute
                      - in
                      - key
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  truncated:
                    description: True if the namespace may ask for more attributes
                      than are listed.
                    type: boolean
                  unserved:
                    description: True if the controller leaves this namespace out,
                      so its pods get nothing.
                    type: boolean
                required:
                - attributes
                type: object
            type: object
        type: object
    served: true
    storage: true
