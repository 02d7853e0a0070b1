package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/baseline"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/scope"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sensitive"
)

// Audit holds what each namespace sees.
type Audit struct {
	scope.Options
	*scope.Scope
	report *Report
}

// New decides every namespace on every node.
func New(o scope.Options) (*Audit, error) {
	decided, err := scope.New(o, &o.Inventory.Policies)
	return &Audit{Options: o, Scope: decided}, err
}

// Report runs every check. The baseline may be nil.
func (a *Audit) Report(reviewed *baseline.File) *Report {
	a.report = &Report{APIVersion: engine.APIVersion, Kind: "Audit", Namespaces: a.Names, Nodes: len(a.Nodes)}
	a.listExposures()
	a.checkBaseline(reviewed)
	a.checkFaults()
	a.checkWorkloads()
	a.checkSensitive()
	a.checkCopies()
	a.checkAccess()
	a.checkTopology()
	a.checkUnused()
	a.checkMasking()

	r, order := a.report, CheckNames()
	byCheck := func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }
	slices.SortStableFunc(r.Skipped, func(a, b Skip) int { return byCheck(a.Check, b.Check) })
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		if a.Check != b.Check {
			return byCheck(a.Check, b.Check)
		}
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Attribute, b.Attribute), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Message, b.Message))
	})
	if reviewed != nil {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
			var accepted bool
			if f.Reason, accepted = reviewed.Accepts(f.Check, f.Namespace, string(f.Attribute), f.Object); accepted {
				r.Accepted = append(r.Accepted, f)
			}
			return accepted
		})
	}
	return r
}

func (a *Audit) add(c Check, f Finding) {
	f.Check, f.Severity = c.Name, c.Severity
	a.report.Findings = append(a.report.Findings, f)
}

func (a *Audit) skip(reason string, checks ...Check) {
	for _, c := range checks {
		a.report.Skipped = append(a.report.Skipped, Skip{c.Name, reason})
	}
}

// eachView runs a check once for the namespaces that share a view.
func (a *Audit) eachView(c Check, find func(*engine.View) []Finding) {
	found := map[*engine.View][]Finding{}
	for _, name := range a.Names {
		view := a.Views[name]
		findings, done := found[view]
		if !done {
			findings = find(view)
			found[view] = findings
		}
		for _, f := range findings {
			f.Namespace = name
			a.add(c, f)
		}
	}
}

// about starts a finding on an exposure, placed on the first rule that gives it.
func (a *Audit) about(e *engine.Exposure, message, fix string) Finding {
	return Finding{Attribute: e.Attribute, Object: e.Rules[0].String(), Position: a.Policies.Locate(e.Rules[0]), Message: message, Fix: fix}
}

func (a *Audit) listExposures() {
	rules, listed, total := map[engine.RuleRef]bool{}, map[*engine.View][]Exposure{}, 0
	for _, view := range a.Views {
		if total += len(view.Exposures); listed[view] != nil {
			continue
		}
		for _, e := range view.Exposures {
			listed[view] = append(listed[view], Exposure{"", e.Attribute, e.Nodes.Len(), input.RuleNames(e.Rules), e.DerivedFrom})
			for _, rule := range e.Rules {
				rules[rule] = true
			}
		}
	}
	a.report.Exposures = make([]Exposure, 0, total)
	for _, name := range a.Names {
		for _, e := range listed[a.Views[name]] {
			e.Namespace = name
			a.report.Exposures = append(a.report.Exposures, e)
		}
	}
	for _, ref := range a.Policies.Set().Rules() {
		if rules[ref] {
			rule, match := a.Policies.Rule(ref), a.Policies.Rule(engine.RuleRef{Policy: ref.Policy, Kind: engine.KindMatch})
			a.report.Rules = append(a.report.Rules, Rule{ref.String(), ref.Kind, a.Policies.Locate(ref), match.Expression, rule.Expression, rule.Description})
		}
	}
}

func (a *Audit) checkUnused() {
	if a.Namespace != "" {
		a.skip("only one namespace was audited", unusedRule)
		return
	}
	unmatched := ""
	for _, rule := range a.Survey.Unused() {
		f := Finding{Object: rule.String(), Position: a.Policies.Locate(rule), Fix: "check it for a typo with `kubectl nodeinfo eval`, or remove it"}
		switch {
		case rule.Policy == unmatched || a.isGuardrail(rule):
			continue
		case rule.Kind == engine.KindMatch:
			unmatched, f.Message = rule.Policy, fmt.Sprintf("policy %s matches no namespace", rule.Policy)
		case rule.Kind == engine.KindValue:
			f.Message = fmt.Sprintf("value %s gives a result on no node", rule)
		default:
			f.Message = fmt.Sprintf("%s %s is true for nothing", rule.Kind, rule)
		}
		if rule.Kind == engine.KindDeny {
			f.Fix = "check it for a typo; if it guards against nodes to come, accept this finding in the baseline"
		}
		a.add(unusedRule, f)
	}
}

// isGuardrail picks the starter guardrails, which cover every cloud, so that
// some are bound to be true for nothing.
func (a *Audit) isGuardrail(rule engine.RuleRef) bool {
	return rule.Kind == engine.KindDeny && slices.ContainsFunc(sensitive.Guardrails().Deny, func(starter engine.Rule) bool {
		return starter.Expression == a.Policies.Rule(rule).Expression
	})
}

// checkMasking says where a snapshot cannot stand for its cluster.
func (a *Audit) checkMasking() {
	if len(a.Inventory.Masked) > 0 {
		a.skip("the snapshot has masked the content to look for", deniedCopy)
	}
	if caveat := a.Inventory.MaskingCaveat(); caveat != "" {
		a.skip(caveat, newExposure, policyError)
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
