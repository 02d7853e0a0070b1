{{/*
The CEL conditions of the webhooks and of the guards (the ValidatingAdmissionPolicies).
The engine's Admit says the same in Go, and a test in controller/internal/admission runs
the two side by side.

Most comments below say when a condition is true. A condition that speaks of the key k or
the container c must be used where a CEL macro has bound that variable.

An expression that fails, or exceeds the API server's cost limit, refuses the
request. So no loop here runs over a collection whose size it has not checked
first, unless the pod is already known to use nodeinfo.
*/}}

{{/* The key k is in nodeinfo's domain, or in a subdomain of it. */}}
{{- define "nodeinfo.cel.ours" -}}
(k.startsWith('nodeinfo.dev/') || k.contains('.nodeinfo.dev/'))
{{- end }}

{{/* The list of the controller-owned keys that belong to no attribute source. */}}
{{- define "nodeinfo.cel.fixedKeys" -}}
['nodeinfo.dev/ready', 'nodeinfo.dev/missing', 'nodeinfo.dev/changed-at', 'nodeinfo.dev/all', 'nodeinfo.dev/pin-basis', 'nodeinfo.dev/pin-differs']
{{- end }}

{{/* The key k is one that only the controller may write. The pattern lists the engine's attribute sources. */}}
{{- define "nodeinfo.cel.owned" -}}
(k in {{ include "nodeinfo.cel.fixedKeys" . }} ||
  k.contains('.nodeinfo.dev/') && k.matches(r'(^|\.)(label|annotation|address|condition|capacity|allocatable|taint|info|spec|value)\.nodeinfo\.dev/'))
{{- end }}

{{/* The key k is nodeinfo's, and neither a setting that a wired pod keeps, nor one that projections put on a pod. */}}
{{- define "nodeinfo.cel.unwired" -}}
({{ include "nodeinfo.cel.ours" . }} && !k.startsWith('projected.nodeinfo.dev/') &&
  !(k in ['nodeinfo.dev/optional', 'nodeinfo.dev/labels', 'nodeinfo.dev/gate', 'nodeinfo.dev/mount-path', 'nodeinfo.dev/containers',
    'nodeinfo.dev/pinned', 'nodeinfo.dev/node-affinity', 'nodeinfo.dev/projected']))
{{- end }}

{{/* The pod is not marked as the mirror of a static pod. */}}
{{- define "nodeinfo.cel.notMirror" -}}
(!has(object.metadata.annotations) || !('kubernetes.io/config.mirror' in object.metadata.annotations))
{{- end }}

{{/* The pod may be refused for its request. One in kube-system, or that opts out of the gate, may be what the controller needs to run. */}}
{{- define "nodeinfo.cel.mustBeWired" -}}
request.namespace != 'kube-system' && object.metadata.?annotations[?'nodeinfo.dev/gate'].orValue('') != 'false' &&
{{ include "nodeinfo.cel.notMirror" . }}
{{- end }}

{{/* The container c has the gate, which is the mount that keeps it from starting until its values are there. */}}
{{- define "nodeinfo.cel.gated" -}}
c.?volumeMounts.orValue([]).exists(m, m.?subPathExpr.orValue('') == '$(NODEINFO_READY)')
{{- end }}

{{/* The list of the pod's containers and init containers. */}}
{{- define "nodeinfo.cel.containers" -}}
(object.spec.containers + object.spec.?initContainers.orValue([]))
{{- end }}

{{/*
A collection of strings that includes every key of nodeinfo's in the given annotations,
and that is cheap enough to loop over.

A small map is used as it is. A large one is formatted as text, and the words that look
like nodeinfo's keys are picked from that text. An annotation's value can contain such a
word too, so the caller must look each one up in the map. It then does not matter how
the map is formatted, which differs between versions of CEL.

The pattern's length sets its cost. Past 28 bytes, it exceeds the API server's limit.
*/}}
{{- define "nodeinfo.cel.candidateKeys" -}}
(size({{ . }}) <= 256 ? dyn({{ . }}) : '%s'.format([{{ . }}]).findAll('[^" {]*nodeinfo.dev/[^": ]+'))
{{- end }}

{{/* Some annotation's key k passes the given test, which must be false for keys that are not nodeinfo's. */}}
{{- define "nodeinfo.cel.hasAnnotation" -}}
has(object.metadata.annotations) && {{ include "nodeinfo.cel.candidateKeys" "object.metadata.annotations" }}.exists(k,
  k in object.metadata.annotations &&
  {{- . | nindent 2 }})
{{- end }}

{{/*
The given labels have a key that may be controller-owned. Labels can be six times as
large as annotations, which is too large for a pattern. No label's value has a slash,
so a plain search finds only keys.
*/}}
{{- define "nodeinfo.cel.mayOwnLabel" -}}
({{ include "nodeinfo.cel.fixedKeys" . }}.exists(k, k in {{ . }}) ||
  '%s'.format([{{ . }}]).indexOf('.nodeinfo.dev/') >= 0)
{{- end }}

{{/* Some label's key k passes the given test. Past 256 labels, the test is whether any may be controller-owned. */}}
{{- define "nodeinfo.cel.hasLabel" -}}
has(object.metadata.labels) && (size(object.metadata.labels) > 256
  ? {{ include "nodeinfo.cel.mayOwnLabel" "object.metadata.labels" | indent 2 | trim }}
  : object.metadata.labels.exists(k, {{ . | indent 2 | trim }}))
{{- end }}

{{/*
Some item of a list or map passes a test. Takes (list LIST LIMIT VARIABLE TEST ANSWER-PAST-THE-LIMIT).
A collection of more than LIMIT items is not searched, and gives the last argument as its answer.
An empty list may arrive as null, for which has() is true.
*/}}
{{- define "nodeinfo.cel.some" -}}
{{- $list := index . 0 -}}
has({{ $list }}) && {{ $list }} != null && (size({{ $list }}) > {{ index . 1 }} ? {{ index . 4 }} : {{ $list }}.exists({{ index . 2 }},
  {{- index . 3 | nindent 2 }}))
{{- end }}

{{/* The given env source or volume item refers to a key of nodeinfo's, other than those that projections put on a pod. */}}
{{- define "nodeinfo.cel.refers" -}}
has({{ . }}.fieldRef) && {{ . }}.fieldRef.fieldPath.contains('nodeinfo.dev/') &&
  ({{ . }}.fieldRef.fieldPath.indexOf(".nodeinfo.dev/") >= 0 || {{ . }}.fieldRef.fieldPath.indexOf("'nodeinfo.dev/") >= 0) &&
  {{ . }}.fieldRef.fieldPath.indexOf("'projected.nodeinfo.dev/") < 0 && {{ . }}.fieldRef.fieldPath.indexOf("'nodeinfo.dev/projected'") < 0
{{- end }}

{{/*
Some container c reads a key of nodeinfo's, through an env var or a Downward API volume, and
passes a test. Takes (list TEST ANSWER-FOR-A-HUGE-LIST). If TEST is "true", a volume counts
even if no container mounts it.
*/}}
{{- define "nodeinfo.cel.references" -}}
{{- $test := index . 0 }}{{ $huge := index . 1 }}
{{- $env := include "nodeinfo.cel.some" (list "c.env" 256 "e" (print "has(e.valueFrom) && " (include "nodeinfo.cel.refers" "e.valueFrom")) $huge) }}
{{- range list "containers" "initContainers" -}}
{{ include "nodeinfo.cel.some" (list (print "object.spec." .) 16 "c" (print $env " &&\n" $test) $huge) }} ||
{{ end }}
{{- $item := include "nodeinfo.cel.refers" "i" }}
{{- $plain := include "nodeinfo.cel.some" (list "v.downwardAPI.items" 32 "i" $item $huge) }}
{{- $source := include "nodeinfo.cel.some" (list "s.downwardAPI.items" 8 "i" $item $huge) }}
{{- $projected := include "nodeinfo.cel.some" (list "v.projected.sources" 8 "s" (print "has(s.downwardAPI) && " $source) $huge) }}
{{- $volume := printf "(has(v.downwardAPI) && %s ||\nhas(v.projected) && %s)" $plain $projected }}
{{- if ne $test "true" }}
{{- $volume = printf "%s &&\n%s.exists(c,\n  c.?volumeMounts.orValue([]).exists(m, m.name == v.name) && %s)" $volume (include "nodeinfo.cel.containers" .) $test }}
{{- end }}
{{- include "nodeinfo.cel.some" (list "object.spec.volumes" 64 "v" $volume $huge) }}
{{- end }}

{{/* The pod may use nodeinfo. This errs towards yes, so only a webhook that fails open may use it. */}}
{{- define "nodeinfo.cel.mayUse" -}}
{{ include "nodeinfo.cel.hasAnnotation" (include "nodeinfo.cel.ours" .) }} ||
{{ include "nodeinfo.cel.hasLabel" (include "nodeinfo.cel.ours" .) }} ||
{{ include "nodeinfo.cel.references" (list "true" true) }}
{{- end }}

{{/* The pod, as every mutating webhook has left it, has a key that the controller did not give it. */}}
{{- define "nodeinfo.cel.stillForged" -}}
{{- $owned := include "nodeinfo.cel.owned" . -}}
{{ include "nodeinfo.cel.some" (list "object.metadata.labels" 256 "k" $owned false) }} ||
!has(object.spec.nodeName) && {{ include "nodeinfo.cel.some" (list "object.metadata.annotations" 256 "k" $owned false) }}
{{- end }}

{{/* The pod has shorthand, and a container that it is for has no gate. */}}
{{- define "nodeinfo.cel.ungatedShorthand" -}}
{{- $shorthand := "k.startsWith('env.nodeinfo.dev/') || k.startsWith('file.nodeinfo.dev/')" -}}
{{ include "nodeinfo.cel.some" (list "object.metadata.annotations" 256 "k" $shorthand false) }} &&
{{ include "nodeinfo.cel.containers" . }}.exists(c,
  object.metadata.annotations[?'nodeinfo.dev/containers'].orValue(c.name).split(',').exists(n, n.trim() == c.name) &&
  !{{ include "nodeinfo.cel.gated" . }})
{{- end }}

{{/* The pod's annotation nodeinfo.dev/containers names a container that the pod does not have. */}}
{{- define "nodeinfo.cel.absentContainer" -}}
object.metadata.?annotations[?'nodeinfo.dev/containers'].orValue('').split(',').exists(n,
  n.trim() != '' && !{{ include "nodeinfo.cel.containers" . }}.exists(c, c.name == n.trim()))
{{- end }}
