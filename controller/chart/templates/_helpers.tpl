{{- define "nodeinfo.selector" -}}
app.kubernetes.io/name: nodeinfo
{{- end }}

{{- define "nodeinfo.labels" -}}
{{- $own := set (include "nodeinfo.selector" . | fromYaml) "app.kubernetes.io/version" .Chart.AppVersion }}
{{- merge $own (.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{/* The metadata of a namespaced object called nodeinfo. */}}
{{- define "nodeinfo.metadata" -}}
name: nodeinfo
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "nodeinfo.labels" . | nindent 2 }}
{{- end }}

{{/* The labels and annotations of a webhook configuration. The plugin reads from them which namespaces are left out. */}}
{{- define "nodeinfo.configurationMetadata" -}}
labels:
  {{- include "nodeinfo.labels" . | nindent 2 }}
{{- $annotations := deepCopy (.Values.webhookAnnotations | default dict) }}
{{- with .Values.excludeNamespaces }}{{ $_ := set $annotations "nodeinfo.dev/excluded-namespaces" (join "," .) }}{{ end }}
{{- with $annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* Selects the namespaces that are served. Takes (list $ MORE-NAMESPACES-TO-SKIP). */}}
{{- define "nodeinfo.namespaceSelector" -}}
{{- $root := index . 0 }}
{{- $skipped := concat (index . 1) (list $root.Release.Namespace) ($root.Values.excludeNamespaces | default list) -}}
namespaceSelector:
  matchExpressions:
  - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ uniq $skipped | toJson }}}
{{- end }}

{{- define "nodeinfo.user" -}}
system:serviceaccount:{{ .Release.Namespace }}:nodeinfo
{{- end }}

{{/*
What all webhooks share. Takes (list $ PATH). A webhook with no path may fail
open only: the controller fills in the secret one, as it does the caBundle.
*/}}
{{- define "nodeinfo.webhook" -}}
{{- $root := index . 0 }}{{ $path := index . 1 -}}
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: 2
failurePolicy: {{ if $path }}Fail{{ else }}Ignore{{ end }}
clientConfig:
  service:
    name: nodeinfo
    namespace: {{ $root.Release.Namespace | quote }}
    {{- with $path }}
    path: {{ . }}
    {{- end }}
{{- end }}
