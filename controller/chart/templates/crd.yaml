{{- /* The CRD is a template, and not in crds/, so that helm upgrade updates it.
Uninstalling keeps it, and with it the policies. */}}
{{- $crd := .Files.Get "files/nodeinfo.dev_nodeinfopolicies.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "nodeinfo.labels" . | fromYaml) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- toYaml $crd }}
