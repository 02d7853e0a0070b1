{{/*
The CEL conditions that pick out the workloads of which the controller may warn. They serve a
webhook that fails open, so an expression that fails costs a warning and refuses nothing.
*/}}

{{/* The pod template of the given workload. */}}
{{- define "nodeinfo.cel.template" -}}
(request.kind.kind == 'CronJob' ? {{ . }}.spec.jobTemplate.spec.template : {{ . }}.spec.template)
{{- end }}

{{/* A controller owns the object. */}}
{{- define "nodeinfo.cel.controlled" -}}
object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))
{{- end }}

{{/*
The workload's pod template uses nodeinfo. The conditions for pods speak of "object", so the
macro binds that name to the template. A list that is too long to search counts as not using it.
*/}}
{{- define "nodeinfo.cel.templateUses" -}}
[{{ include "nodeinfo.cel.template" "object" }}].exists(object,
  has(object.metadata) && {{ include "nodeinfo.cel.hasAnnotation" (include "nodeinfo.cel.ours" .) | indent 2 | trim }} ||
  {{- include "nodeinfo.cel.references" (list "true" false) | nindent 2 }})
{{- end }}
