package sensitive

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// Why names and describes the first guardrail that denies an attribute, in words that follow
// "it is sensitive". It is empty if none does.
func Why(attribute engine.Attribute) string {
	// The guardrails go by an attribute's name alone, so any namespace and node will do.
	decision := Guardrails().Set.Decide(engine.NewNamespace(&corev1.Namespace{}), engine.NewNode(&corev1.Node{}))
	outcome := decision.Outcome(attribute)
	if outcome.Reason != engine.Denied {
		return ""
	}
	rule := outcome.Causes[0].Rule
	description := strings.Join(strings.Fields(Guardrails().Deny[rule.Index].Description), " ")
	return strings.TrimSpace(fmt.Sprintf("by %s. %s", rule, description))
}
