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
  # Without the record, no deny could take the keys back. While the controller is up, a webhook undoes the change first.
  # It has no override, which every administrator has: one who drops the record by accident would leave the keys for good.
  {{- $record := "'nodeinfo.dev/projected'" }}
  - reason: Forbidden
    message: >-
      only the nodeinfo controller may change the annotation nodeinfo.dev/projected:
      keep it, or remove it along with the keys that it lists
    expression: |-
      !({{ $record }} in variables.old_annotations) || variables.new_annotations[?{{ $record }}] == variables.old_annotations[?{{ $record }}] ||
      !({{ $record }} in variables.new_annotations) && variables.old_annotations[{{ $record }}].split(',').all(entry,
        !(entry.startsWith('label:') && entry.substring(6).split('=')[0] in variables.new_labels) &&
        !(entry.startsWith('annotation:') && entry.substring(11).split('=')[0] in variables.new_annotations))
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
  variables:
  {{- range $age, $object := dict "new" "object" "old" "oldObject" }}
  - name: {{ $age }}_spec
    expression: dyn({{ $object }}.spec)
  - name: {{ $age }}_gates
    expression: variables.{{ $age }}_spec.?schedulingGates.orValue([]).map(gate, gate.name)
  - name: {{ $age }}_affinity
    expression: variables.{{ $age }}_spec.?affinity.orValue({})
  - name: {{ $age }}_node_affinity
    expression: variables.{{ $age }}_affinity.?nodeAffinity.orValue({})
  - name: {{ $age }}_terms
    expression: variables.{{ $age }}_node_affinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])
  # For each required term, its requirements other than that a label exists.
  - name: {{ $age }}_other_requirements
    expression: |-
      variables.{{ $age }}_terms.map(term,
        term.?matchFields.orValue([]) + term.?matchExpressions.orValue([]).filter(r, r.operator != 'Exists'))
  {{- end }}
  validations:
  {{- $gate := "'nodeinfo.dev/node-affinity'" }}
  {{- $message := "the nodeinfo controller may not change a pod's spec, except to add node affinity and lift its own scheduling gate" }}
  - reason: Forbidden
    message: {{ $message }}
    expression: |-
      {{ $gate }} in variables.old_gates &&
      variables.new_gates.filter(name, name != {{ $gate }}) == variables.old_gates.filter(name, name != {{ $gate }})
  {{- range $part, $mayChange := dict
    "spec" (list "affinity" "schedulingGates")
    "affinity" (list "nodeAffinity")
    "node_affinity" (list "requiredDuringSchedulingIgnoredDuringExecution") }}
  - reason: Forbidden
    message: {{ $message }}
    expression: |-
      [variables.new_{{ $part }}, variables.old_{{ $part }}].all(fields, fields.all(k,
        k in {{ toJson $mayChange }} || variables.new_{{ $part }}[?k] == variables.old_{{ $part }}[?k]))
  {{- end }}
  # The API server itself lets a pod's terms only gain requirements. Those must ask for no more than that a label exists.
  # A new term must ask for something, since an empty one matches no node.
  - reason: Forbidden
    message: {{ $message }}
    expression: |-
      variables.new_other_requirements == variables.old_other_requirements ||
      size(variables.old_other_requirements) == 0 && variables.new_other_requirements.all(others, size(others) == 0) &&
      variables.new_terms.all(term, size(term.?matchExpressions.orValue([])) > 0)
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
