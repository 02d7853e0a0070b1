package audit

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sensitive"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

func (a *Audit) checkFaults() {
	for reason, check := range map[engine.Reason]Check{engine.Error: policyError, engine.Conflict: valueConflict} {
		a.eachView(check, func(view *engine.View) (findings []Finding) {
			for _, fault := range view.Faults {
				if fault.Reason == reason {
					findings = append(findings, a.describeFault(fault))
				}
			}
			return findings
		})
	}
}

func (a *Audit) describeFault(fault engine.Fault) Finding {
	rules := explain.Rules(a.Policies, fault.Causes)
	first := rules[0]
	f := Finding{Attribute: fault.Attribute, Object: first.Name, Position: first.Position}
	example := ""
	if fault.Node >= 0 {
		f.Node = a.Nodes[fault.Node].Name()
		example = " on node " + f.Node
	}
	if fault.Reason == engine.Conflict {
		var names []string
		for _, rule := range rules {
			names = append(names, rule.Name)
		}
		f.Message = fmt.Sprintf("%s is withheld%s, where %s disagree", fault.Attribute, example, strings.Join(names, " and "))
		f.Fix = "rename one of the values, narrow a match, or have one give optional.none() there"
		return f
	}
	if fault.Attribute != "" && first.Kind != engine.KindValue {
		example += " for " + string(fault.Attribute)
	}
	f.Message = fmt.Sprintf("%s %s fails%s: %s", first.Kind, first.Name, example, first.Error)
	f.Fix = "try it with `kubectl nodeinfo eval`; look up a key that may be missing with [?'key'], and guard a conversion with a test of attr.name"
	return f
}

func (a *Audit) checkSensitive() {
	// The guardrails go by an attribute's name alone, so any namespace and node will do.
	guardrails := sensitive.Guardrails()
	d := guardrails.Set.Decide(a.Namespaces[a.Names[0]], a.Nodes[0].Node)
	why := func(attribute engine.Attribute) string {
		o := d.Outcome(attribute)
		if o.Reason != engine.Denied {
			return ""
		}
		rule := guardrails.Deny[o.Causes[0].Rule.Index]
		return strings.TrimSpace(fmt.Sprintf("by %s. %s", o.Causes[0].Rule, oneLine(rule.Description)))
	}
	const fix = "narrow the rule, or apply the starter guardrails; if the namespace needs it, accept this finding in the baseline"
	a.eachView(sensitiveExposure, func(view *engine.View) (findings []Finding) {
		for i := range view.Exposures {
			e := &view.Exposures[i]
			if reason := why(e.Attribute); reason != "" {
				findings = append(findings, a.about(e, fmt.Sprintf("%s is visible, and sensitive %s", e.Attribute, reason), fix))
			}
			if inputs := slices.DeleteFunc(slices.Clone(e.DerivedFrom), func(in engine.Attribute) bool { return why(in) == "" }); len(inputs) > 0 {
				findings = append(findings, a.about(e, fmt.Sprintf("%s reads %s, which is sensitive %s", e.Attribute, explain.ListAttributes(inputs), why(inputs[0])), fix))
			}
		}
		return findings
	})
}

// topologyLabels are what the PodTopologyLabels admission plugin copies to pods.
var topologyLabels = []engine.Attribute{"label/topology.kubernetes.io/region", "label/topology.kubernetes.io/zone"}

func (a *Audit) checkTopology() {
	// The API server is never older than a kubelet.
	newest, _ := version.ParseGeneric(a.Inventory.ServerVersion)
	having := map[engine.Attribute]int{}
	for _, node := range a.Nodes {
		if text, ok := node.Get("info/kubeletVersion"); ok && a.Inventory.ServerVersion == "" {
			if v, err := version.ParseGeneric(text); err == nil && (newest == nil || v.GreaterThan(newest)) {
				newest = v
			}
		}
		for _, label := range topologyLabels {
			if _, ok := node.Get(label); ok {
				having[label]++
			}
		}
	}
	labelled := func(w *workload.Workload) bool { return w.Exists && w.Pod.Labels[topologyLabels[1].Key()] != "" }
	switch {
	case len(having) == 0:
		return
	case slices.ContainsFunc(a.Inventory.Workloads(), labelled): // the feature is on, whatever the version
	case newest == nil:
		a.skip("no node tells its Kubernetes version", builtinTopology)
		return
	case newest.LessThan(version.MajorMinor(1, 35)):
		return
	}
	a.eachView(builtinTopology, func(view *engine.View) (findings []Finding) {
		for _, label := range topologyLabels {
			if e := view.Exposure(label); having[label] > 0 && (e == nil || e.Nodes.Len() < having[label]) {
				fix := "allow it, or turn off the API server's PodTopologyLabelsAdmission feature gate"
				if label == topologyLabels[1] {
					fix = "allow it, since it cannot be hidden: a Service's EndpointSlices show each pod's zone too, on every version"
				}
				findings = append(findings, Finding{
					Attribute: label, Message: string(label) + " is withheld, but Kubernetes copies it to each pod's labels",
					Fix: fix,
				})
			}
		}
		return findings
	})
}
