{{- /* Defaults are written out here and in the webhooks, or a second server-side apply would see a conflict. */ -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodeinfo-owned-keys
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status], scope: "*"}
  matchConditions:
  - name: metadata-changed-by-others
    expression: |-
      request.userInfo.username != '{{ include "nodeinfo.user" . }}' &&
      (object.metadata.?annotations != oldObject.metadata.?annotations || object.metadata.?labels != oldObject.metadata.?labels)
  # Each variable has a cost limit of its own.
  variables:
  {{- range $age, $object := dict "new" "object" "old" "oldObject" }}
  - name: {{ $age }}_annotations
    expression: {{ $object }}.metadata.?annotations.orValue({})
  - name: {{ $age }}_annotation_keys
    expression: |-
      {{ include "nodeinfo.cel.candidateKeys" (printf "variables.%s_annotations" $age) }}
  - name: {{ $age }}_labels
    expression: {{ $object }}.metadata.?labels.orValue({})
  - name: {{ $age }}_labels_may_be_owned
    expression: |-
      {{- include "nodeinfo.cel.mayOwnLabel" (printf "variables.%s_labels" $age) | nindent 6 }}
  {{- end }}
  {{- $owned := include "nodeinfo.cel.owned" . }}
  {{- $override := "authorizer.group('nodeinfo.dev').resource('nodeinfopolicies').check('override').allowed()" }}
  validations:
  {{- range list "new" "old" }}
  - reason: Forbidden
    message: only the nodeinfo controller may add, change or remove the nodeinfo.dev annotations that it delivers
    expression: |-
      variables.new_annotations == variables.old_annotations ||
      variables.{{ . }}_annotation_keys.all(k, variables.new_annotations[?k] == variables.old_annotations[?k] ||
        !{{ $owned | indent 8 | trim }}) ||
      {{ $override }}
  {{- end }}
  - reason: Forbidden
    message: >-
      only the nodeinfo controller may add, change or remove the nodeinfo.dev labels that it delivers
      (on a pod with over 256 labels, some of them nodeinfo's, no labels may change)
    expression: |-
      variables.new_labels == variables.old_labels || (size(variables.new_labels) > 256 || size(variables.old_labels) > 256
        ? !variables.new_labels_may_be_owned && !variables.old_labels_may_be_owned
        : [variables.new_labels, variables.old_labels].all(labels, labels.all(k, variables.new_labels[?k] == variables.old_labels[?k] ||
          !{{ $owned | indent 10 | trim }}))) ||
      {{ $override }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodeinfo-owned-keys
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
spec:
  policyName: nodeinfo-owned-keys
  validationActions: [Deny]
{{- if .Values.guards.podSpec }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodeinfo-pod-spec
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods], scope: "*"}
  # The controller patches the pod itself only where a patch of pods/status fails.
  # Only the spec is compared, because other webhooks may add metadata to the controller's patch.
  # That is done here, since the API server converts both pods three more times to run a validation.
  matchConditions:
  - name: spec-changed-by-the-controller
    expression: request.userInfo.username == '{{ include "nodeinfo.user" . }}' && object.spec != oldObject.spec
  validations:
  - reason: Forbidden
    message: the nodeinfo controller may not change a pod's spec
    expression: "false"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodeinfo-pod-spec
  labels:
    {{- include "nodeinfo.labels" . | nindent 4 }}
spec:
  policyName: nodeinfo-pod-spec
  validationActions: [Deny]
{{- end }}
