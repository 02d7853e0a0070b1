{{- /* "kubectl nodeinfo list" creates an AttributeReview as a dry run, and the webhook list.nodeinfo.dev
writes the answer into it. None is ever stored, so uninstalling removes this CRD. */}}
{{- $crd := .Files.Get "files/nodeinfo.dev_attributereviews.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "nodeinfo.labels" . | fromYaml) }}
{{- $_ := unset $crd.metadata "annotations" }}
{{- toYaml $crd }}
---
# Whoever may create pods in a namespace may ask what they can be given.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeinfo-list
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- {apiGroups: [nodeinfo.dev], resources: [attributereviews], verbs: [create]}
---
# The webhook fails open, so this is what keeps a review from being stored while the controller is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodeinfo-dry-run
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [nodeinfo.dev], apiVersions: [v1alpha1], operations: [CREATE], resources: [attributereviews], scope: "*"}
  validations:
  - reason: Forbidden
    message: "an AttributeReview is never stored: run `kubectl nodeinfo list`, or add --dry-run=server"
    expression: request.?dryRun.orValue(false)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodeinfo-dry-run
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
spec:
  policyName: nodeinfo-dry-run
  validationActions: [Deny]
