{{- /* The CRDs are templates, and not in crds/, so that helm upgrade updates them.
Uninstalling keeps them, and with them the policies, the baseline and the projections. */}}
{{- range $resource := list "nodeinfobaselines" "nodeinfopolicies" "nodeinfoprojections" }}
{{- $crd := $.Files.Get (printf "files/nodeinfo.dev_%s.yaml" $resource) | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "nodeinfo.labels" $ | fromYaml) }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $crd }}
{{- end }}
