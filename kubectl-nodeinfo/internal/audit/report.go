package audit

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
)

// Report is the result of an audit.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespaces lists all that were audited, those that see nothing included.
	Namespaces []string   `json:"namespaces"`
	Nodes      int        `json:"nodes"`
	Exposures  []Exposure `json:"exposures"`
	Findings   []Finding  `json:"findings"`
	// Accepted holds the findings that the baseline sets aside.
	Accepted []Finding `json:"accepted"`
	// Skipped holds what could not be checked.
	Skipped []Skip `json:"skipped"`
	// Rules holds the rules that exposures name.
	Rules []Rule `json:"rules"`
	// FailsOnWarnings is false if only errors fail the audit.
	FailsOnWarnings bool `json:"-"`
}

// Exposure is an attribute that a namespace may see, on some number of nodes.
type Exposure struct {
	Namespace   string             `json:"namespace"`
	Attribute   engine.Attribute   `json:"attribute"`
	Nodes       int                `json:"nodes"`
	Rules       []string           `json:"rules"`
	DerivedFrom []engine.Attribute `json:"derivedFrom"`
}

// Rule is an allow or a value, as it is written.
type Rule struct {
	Name        string              `json:"name"`
	Kind        engine.RuleKind     `json:"kind"`
	Position    diagnostic.Position `json:"position"`
	Match       string              `json:"match"`
	Expression  string              `json:"expression"`
	Description string              `json:"description,omitempty"`
}

// Severity is how bad a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is something to look at. Its message leaves the namespace out, so that
// equal findings can be shown as one.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	// Namespace is empty if the finding concerns all, or none.
	Namespace string           `json:"namespace"`
	Attribute engine.Attribute `json:"attribute,omitempty"`
	// Object is a rule as POLICY/NAME, or else KIND/NAME.
	Object string `json:"object,omitempty"`
	// Node is an example of where it happens.
	Node     string              `json:"node,omitempty"`
	Message  string              `json:"message"`
	Fix      string              `json:"fix"`
	Position diagnostic.Position `json:"position"`
	// Reason is the baseline's, for a finding that is accepted.
	Reason string `json:"reason,omitempty"`
}

// Skip says that a check could not run, or not in full.
type Skip struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// Failed reports whether a finding is bad enough to fail the audit.
func (r *Report) Failed() bool { return r.Count(Error) > 0 || r.FailsOnWarnings && len(r.Findings) > 0 }

// Count counts the findings of one severity.
func (r *Report) Count(severity Severity) int {
	n := 0
	for i := range r.Findings {
		if r.Findings[i].Severity == severity {
			n++
		}
	}
	return n
}

// Check is one thing that an audit looks for.
type Check struct {
	Name     string
	Severity Severity
	Finds    string
}

var (
	newExposure       = Check{"new-exposure", Error, "An exposure, or an input of a value, that the baseline does not approve"}
	policyError       = Check{"policy-error", Error, "An expression that fails"}
	valueConflict     = Check{"value-conflict", Error, "Values of one name that disagree"}
	unmetRequest      = Check{"unmet-request", Error, "A workload that would be held on some node that it fits"}
	drift             = Check{"drift", Error, "A bound pod whose annotations differ from the policies' answer"}
	unwired           = Check{"unwired", Error, "A pod whose shorthand was never wired"}
	sensitiveExposure = Check{"sensitive", Warning, "An exposure that the starter guardrails would deny"}
	deniedCopy        = Check{"denied-copy", Warning, "A denied attribute's distinctive content inside a visible one"}
	rbacBypass        = Check{"rbac-bypass", Warning, "A namespace's subject that can read Nodes anyway"}
	namespaceWritable = Check{"namespace-writable", Warning, "A subject that can edit the Namespace labels that a policy reads"}
	builtinTopology   = Check{"builtin-topology", Warning, "Zone or region withheld, where Kubernetes copies them to pods itself"}
	staleEnv          = Check{"stale-env", Warning, "A container that started before its values last changed"}
	uncheckedWorkload = Check{"unchecked-workload", Warning, "An object of an unknown kind that carries nodeinfo keys"}
	unusedRule        = Check{"unused-rule", Warning, "A rule that is true for nothing"}
)

// Checks lists every check, in the order of a report.
var Checks = []Check{
	newExposure, policyError, valueConflict, unmetRequest, drift, unwired, sensitiveExposure, deniedCopy,
	rbacBypass, namespaceWritable, builtinTopology, staleEnv, uncheckedWorkload, unusedRule,
}

// CheckNames lists their names.
func CheckNames() []string {
	var names []string
	for _, c := range Checks {
		names = append(names, c.Name)
	}
	return names
}

// Group is equal findings in several namespaces.
type Group struct {
	Finding
	Namespaces []string `json:"namespaces"`
}

// Grouped merges the findings that differ only in their namespace and example node.
func Grouped(findings []Finding) []Group {
	var groups []Group
	index := map[Finding]int{}
	for _, f := range findings {
		namespace, key := f.Namespace, f
		key.Namespace, key.Node = "", ""
		i, seen := index[key]
		if !seen {
			i, index[key], groups = len(groups), len(groups), append(groups, Group{Finding: f})
		}
		if namespace != "" {
			groups[i].Namespaces = append(groups[i].Namespaces, namespace)
		}
	}
	return groups
}

// Only narrows a report to the attributes that matches picks, and the values
// that read them.
func (r *Report) Only(matches func(engine.Attribute) bool) {
	kept := map[engine.Attribute]bool{}
	r.Exposures = slices.DeleteFunc(r.Exposures, func(e Exposure) bool {
		keep := matches(e.Attribute) || slices.ContainsFunc(e.DerivedFrom, matches)
		kept[e.Attribute] = kept[e.Attribute] || keep
		return !keep
	})
	// Whoever can read Nodes sees every attribute.
	other := func(f Finding) bool { return !kept[f.Attribute] && !matches(f.Attribute) && f.Check != rbacBypass.Name }
	r.Findings, r.Accepted = slices.DeleteFunc(r.Findings, other), slices.DeleteFunc(r.Accepted, other)
}
