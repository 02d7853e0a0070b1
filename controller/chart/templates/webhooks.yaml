{{- $owned := include "nodeinfo.cel.owned" . }}
{{- /* A bind waits for the controller's writes to its markers, which the CRDs let have no rules. */}}
{{- $notTheMarker := `{name: not-the-marker, expression: "!request.?name.orValue('').endsWith('.marker.nodeinfo.dev')"}` }}

{{- /* The fields that the webhooks for new pods share. */}}
{{- define "nodeinfo.newPods" -}}
rules:
- {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: "*"}
{{ include "nodeinfo.namespaceSelector" . }}
matchConditions:
{{- end }}

{{- /* The webhook for every pod that may use nodeinfo. It wires what is not wired yet, delivers if the pod has a node,
and warns of what is not offered. */}}
{{- define "nodeinfo.podsWebhook" -}}
{{ include "nodeinfo.webhook" (list . "") }}
reinvocationPolicy: IfNeeded
{{ include "nodeinfo.newPods" . }}
- name: not-a-mirror-pod
  expression: "{{ include "nodeinfo.cel.notMirror" . }}"
- name: may-use-nodeinfo
  expression: |-
    {{- include "nodeinfo.cel.mayUse" . | nindent 4 }}
{{- end -}}

apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: nodeinfo
  {{- include "nodeinfo.configurationMetadata" . | nindent 2 }}
# Order matters: each webhook that fails closed must see the object before values are added to it.
webhooks:
# Pods whose annotations or labels cannot be admitted as they are.
- name: wire.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "/wire") | nindent 2 }}
  {{- include "nodeinfo.newPods" . | nindent 2 }}
  - name: forged-or-unwired
    expression: |-
      {{- $unwired := printf "%s && (%s ||\n%s)" (include "nodeinfo.cel.unwired" .) (include "nodeinfo.cel.mustBeWired" .) $owned }}
      {{- include "nodeinfo.cel.hasAnnotation" $unwired | nindent 6 }} ||
      {{- include "nodeinfo.cel.hasLabel" $owned | nindent 6 }}
- name: pods.nodeinfo.dev
  {{- include "nodeinfo.podsWebhook" . | nindent 2 }}
# Applying a Pod's manifest again would take off the node affinity that was added, which the API server refuses.
# An update may also drop the record of the pod's projected keys, which the guard refuses.
- name: affinity.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "") | nindent 2 }}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods], scope: "*"}
  {{- include "nodeinfo.namespaceSelector" . | nindent 2 }}
  matchConditions:
  - name: affinity-or-record-changed-by-others
    expression: |-
      request.userInfo.username != '{{ include "nodeinfo.user" . }}' && (
        oldObject.metadata.?annotations[?'nodeinfo.dev/node-affinity'].orValue('') == 'true' &&
        (object.spec.?affinity != oldObject.spec.?affinity || object.spec.?schedulingGates != oldObject.spec.?schedulingGates) ||
        object.metadata.?annotations[?'nodeinfo.dev/projected'] != oldObject.metadata.?annotations[?'nodeinfo.dev/projected'])
# A Binding copies its annotations to the pod, past the guard on updates.
- name: forged-bindings.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "/forged-binding") | nindent 2 }}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings], scope: "*"}
  matchConditions:
  - name: forged
    expression: |-
      {{- include "nodeinfo.cel.hasAnnotation" $owned | nindent 6 }} ||
      {{- include "nodeinfo.cel.hasLabel" $owned | nindent 6 }}
- name: bindings.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "") | nindent 2 }}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings], scope: "*"}
  {{- include "nodeinfo.namespaceSelector" . | nindent 2 }}
# Answers "kubectl nodeinfo list". It is called in every namespace, to say so of one that is not served.
- name: list.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "") | nindent 2 }}
  rules:
  - {apiGroups: [nodeinfo.dev], apiVersions: [v1alpha1], operations: [CREATE], resources: [attributereviews], scope: "*"}
---
# Configurations are called in order of name, so this one sees a request that another webhook adds.
# It fails open, and the controller stops answering it when the configuration above is deleted.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zzzzzz-nodeinfo
  {{- include "nodeinfo.configurationMetadata" . | nindent 2 }}
webhooks:
- name: last.nodeinfo.dev
  {{- include "nodeinfo.podsWebhook" . | nindent 2 }}
# Adds projected env vars. With no rules it is never called. The controller fills them in while some projection has env.
- name: env.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "") | nindent 2 }}
  reinvocationPolicy: IfNeeded
  {{- include "nodeinfo.namespaceSelector" . | nindent 2 }}
  matchConditions:
  - name: not-a-mirror-pod
    expression: "{{ include "nodeinfo.cel.notMirror" . }}"
  - name: not-in-kube-system
    expression: request.namespace != 'kube-system'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: nodeinfo
  {{- include "nodeinfo.configurationMetadata" . | nindent 2 }}
webhooks:
- name: policies.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "/policy") | nindent 2 }}
  rules:
  - {apiGroups: [nodeinfo.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [nodeinfopolicies], scope: "*"}
  matchConditions:
  - {{ $notTheMarker }}
  # Removing a finalizer is an update, and deleting must always work.
  - name: spec-changes
    expression: oldObject == null || object.?spec != oldObject.?spec
- name: baselines.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "/baseline") | replace "timeoutSeconds: 2" "timeoutSeconds: 10" | nindent 2 }}
  rules:
  - {apiGroups: [nodeinfo.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [nodeinfobaselines], scope: "*"}
  matchConditions:
  - {{ $notTheMarker }}
  - name: policies-change
    expression: oldObject == null || object.?policies != oldObject.?policies || object.?digest != oldObject.?digest
- name: projections.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "/projection") | nindent 2 }}
  rules:
  - {apiGroups: [nodeinfo.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [nodeinfoprojections], scope: "*"}
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.?spec != oldObject.?spec
# How many pods a change would hold depends on node data, so that warning is on the secret path.
- name: impact.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "") | nindent 2 }}
  rules:
  - {apiGroups: [nodeinfo.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE, DELETE], resources: [nodeinfopolicies, nodeinfobaselines], scope: "*"}
  matchConditions:
  - {{ $notTheMarker }}
# Pods that the mutating webhooks have left unfit to run. A pod that they wired does not match.
- name: final.wire.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "/wired") | nindent 2 }}
  {{- include "nodeinfo.newPods" . | nindent 2 }}
  - name: still-forged-or-unwired
    expression: |-
      {{- include "nodeinfo.cel.stillForged" . | nindent 6 }} ||
      {{- include "nodeinfo.cel.mustBeWired" . | nindent 6 }} && (
        {{- include "nodeinfo.cel.ungatedShorthand" . | nindent 8 }} ||
        {{- include "nodeinfo.cel.absentContainer" . | nindent 8 }} ||
        {{- include "nodeinfo.cel.references" (list (print "!" (include "nodeinfo.cel.gated" .)) false) | nindent 8 }})
# Warns of a workload that requires what its namespace is not offered. A Pod gets that warning from pods.nodeinfo.dev.
- name: offers.nodeinfo.dev
  {{- include "nodeinfo.webhook" (list . "") | nindent 2 }}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [replicationcontrollers], scope: "*"}
  - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets, replicasets], scope: "*"}
  - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs], scope: "*"}
  {{- include "nodeinfo.namespaceSelector" . | nindent 2 }}
  matchConditions:
  # Nobody reads the warnings that a controller gets.
  - name: not-made-by-a-controller
    expression: |-
      !{{ include "nodeinfo.cel.controlled" . }}
  - name: template-is-new
    expression: |-
      oldObject == null ||
      {{ include "nodeinfo.cel.template" "object" }} !=
      {{ include "nodeinfo.cel.template" "oldObject" }}
  - name: template-uses-nodeinfo
    expression: |-
      {{- include "nodeinfo.cel.templateUses" . | nindent 6 }}
