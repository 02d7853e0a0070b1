package audit

import (
	"fmt"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/explain"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sensitive"
)

// checkSensitive finds the exposures that the starter guardrails would deny, and the values that read such attributes.
func (a *Audit) checkSensitive() {
	// The guardrails go by an attribute's name alone, so any namespace and node will do.
	guardrails := sensitive.Guardrails().Set.Decide(a.scope.Namespaces[a.scope.Names[0]], a.scope.Nodes[0].Node)
	known := map[engine.Attribute]string{}
	whyOf := func(attribute engine.Attribute) string {
		if _, isKnown := known[attribute]; !isKnown {
			known[attribute] = whySensitive(guardrails, attribute)
		}
		return known[attribute]
	}
	a.checkEachView(sensitiveExposure, func(view *engine.View) []Finding {
		var findings []Finding
		for i := range view.Exposures {
			findings = append(findings, a.sensitiveFindings(whyOf, &view.Exposures[i])...)
		}
		return findings
	})
}

func (a *Audit) sensitiveFindings(whyOf func(engine.Attribute) string, exposure *engine.Exposure) []Finding {
	const fix = "narrow the rule, or apply the starter guardrails; if the namespace needs it, accept this finding in the baseline"
	var findings []Finding
	if why := whyOf(exposure.Attribute); why != "" {
		message := fmt.Sprintf("%s is visible, and sensitive %s", exposure.Attribute, why)
		findings = append(findings, a.exposureFinding(exposure, message, fix))
	}

	var inputs []engine.Attribute
	for _, attribute := range exposure.DerivedFrom {
		if whyOf(attribute) != "" {
			inputs = append(inputs, attribute)
		}
	}
	if len(inputs) > 0 {
		why := whyOf(inputs[0])
		message := fmt.Sprintf("%s reads %s, which is sensitive %s", exposure.Attribute, explain.ListAttributes(inputs), why)
		findings = append(findings, a.exposureFinding(exposure, message, fix))
	}
	return findings
}

// whySensitive names and describes the first guardrail that denies an attribute. It is empty if none does.
func whySensitive(guardrails *engine.Decision, attribute engine.Attribute) string {
	outcome := guardrails.Outcome(attribute)
	if outcome.Reason != engine.Denied {
		return ""
	}
	rule := outcome.Causes[0].Rule
	description := strings.Join(strings.Fields(sensitive.Guardrails().Deny[rule.Index].Description), " ")
	return strings.TrimSpace(fmt.Sprintf("by %s. %s", rule, description))
}

// isGuardrail reports whether a rule is a copy of one of the starter guardrails.
func (a *Audit) isGuardrail(rule engine.RuleRef) bool {
	return rule.Kind == engine.KindDeny && sensitive.IsGuardrail(a.scope.Policies.Rule(rule).Expression)
}
