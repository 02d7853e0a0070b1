package load

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// lifecycleKey is a label or an annotation that changes when a deploy tool applies or prunes an object.
type lifecycleKey struct {
	key string
	// isLabelToo is true if the tool also takes it as a label.
	isLabelToo bool
	// values lists those that have the effect, in lower case. With none, any but harmless has.
	values   []string
	harmless string
	effect   string
}

var lifecycleKeys = []lifecycleKey{
	{key: "config.kubernetes.io/local-config", harmless: "false", effect: "kustomize leaves it out"},
	{key: "argocd.argoproj.io/hook", effect: "Argo CD skips it, or runs it as a hook, which it may delete and does not prune"},
	{
		key: "argocd.argoproj.io/sync-options", values: []string{"prune=false", "prune=confirm", "delete=false", "delete=confirm"},
		effect: "Argo CD keeps it once it is removed from the files",
	},
	{
		key: "argocd.argoproj.io/compare-options", values: []string{"ignoreextraneous"},
		effect: "Argo CD reports no difference once it is removed from the files",
	},
	{
		key: "kustomize.toolkit.fluxcd.io/prune", isLabelToo: true, values: []string{"disabled"},
		effect: "Flux keeps it once it is removed from the files",
	},
	{
		key: "kustomize.toolkit.fluxcd.io/reconcile", isLabelToo: true, values: []string{"disabled"},
		effect: "Flux neither updates nor prunes it",
	},
	{
		key: "kustomize.toolkit.fluxcd.io/ssa", isLabelToo: true, values: []string{"ignore", "ifnotpresent", "merge"},
		effect: "Flux lets the cluster's copy differ from the files",
	},
	{key: "helm.sh/hook", effect: "Helm runs it as a hook, which it may delete and does not prune"},
	{key: "helm.sh/resource-policy", values: []string{"keep"}, effect: "Helm keeps it once it is removed from the files"},
}

// hasEffect takes the key's text, which may be a list with commas.
func (k lifecycleKey) hasEffect(text string) bool {
	if len(k.values) == 0 {
		return k.harmless == "" || text != k.harmless
	}
	return slices.ContainsFunc(strings.Split(text, ","), func(item string) bool {
		return slices.Contains(k.values, strings.ToLower(strings.TrimSpace(item)))
	})
}

// lifecycleMetadata is the part of a policy's metadata that bears on when it is created and deleted.
type lifecycleMetadata struct {
	Name              string            `json:"name"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	OwnerReferences   []jsontext.Value  `json:"ownerReferences"`
	Finalizers        []jsontext.Value  `json:"finalizers"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
}

// unmanagedWays returns each way in which a policy could be kept or dropped against the files.
func unmanagedWays(d *manifest.Document) (ways []inventory.UnmanagedPolicy) {
	var policy struct {
		Metadata lifecycleMetadata `json:"metadata"`
	}
	_ = json.Unmarshal(d.JSON, &policy, jsontext.AllowDuplicateNames(true)) // addPolicy reports what does not decode.
	metadata := policy.Metadata
	add := func(effect string, field ...string) {
		key := field[len(field)-1]
		ways = append(ways, inventory.UnmanagedPolicy{Name: metadata.Name, Problem: d.DiagnoseKey(engine.Problem{
			Path:    slices.Concat(engine.Path{"metadata"}, field),
			Message: fmt.Sprintf("policy %s has %s, so %s", metadata.Name, key, effect),
			Hint:    "remove " + key + ": a cluster must have just the policies that were checked",
		})})
	}

	if len(metadata.OwnerReferences) > 0 {
		add("it is garbage-collected when its owners are gone", "ownerReferences")
	}
	if len(metadata.Finalizers) > 0 {
		add("it goes on applying after it is deleted", "finalizers")
	}
	if metadata.DeletionTimestamp != "" {
		add("it is being deleted", "deletionTimestamp")
	}
	for _, k := range lifecycleKeys {
		if text, isSet := metadata.Annotations[k.key]; isSet && k.hasEffect(text) {
			add(k.effect, "annotations", k.key)
		}
		if text, isSet := metadata.Labels[k.key]; isSet && k.isLabelToo && k.hasEffect(text) {
			add(k.effect, "labels", k.key)
		}
	}
	return ways
}

// skipDirective makes Argo CD pass over a file of a plain folder, wherever in the file it stands.
const skipDirective = "+argocd:skip-file-rendering"

// checkSkipDirective records the policies of a file that Argo CD would pass over.
func (l *loader) checkSkipDirective(file manifest.File, text []byte, policies []*manifest.Document) {
	before, _, found := bytes.Cut(text, []byte(skipDirective))
	if !found {
		return
	}
	for _, d := range policies {
		name := d.Metadata().Name
		l.Unmanaged = append(l.Unmanaged, inventory.UnmanagedPolicy{Name: name, Problem: diagnostic.Diagnostic{
			Position: diagnostic.Position{File: file.Name(), Line: 1 + bytes.Count(before, []byte("\n")), Column: 1},
			Message:  fmt.Sprintf("policy %s is in a file that has %s, so Argo CD leaves it out", name, skipDirective),
			Hint:     "remove that text: a cluster must have just the policies that were checked",
		}})
	}
}
