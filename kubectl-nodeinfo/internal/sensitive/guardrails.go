package sensitive

import (
	"fmt"
	"sync"

	"sigs.k8s.io/yaml"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/policies"
)

// Policy is the starter guardrail policy.
type Policy struct {
	// Set has the policy alone, compiled.
	Set *engine.PolicySet
	// Deny is its rules as they are written. The Index of an [engine.RuleRef] is an index into it.
	Deny []engine.Rule
}

// Guardrails returns the policy that is built into the plugin. It panics if that
// does not compile, which the tests rule out.
var Guardrails = sync.OnceValue(func() Policy {
	var source engine.NodeInfoPolicy
	if err := yaml.UnmarshalStrict([]byte(policies.Guardrails), &source); err != nil {
		panic(err)
	}
	compiled, problems := engine.Compile(&source)
	if engine.HasErrors(problems) {
		panic(fmt.Sprintf("the built-in guardrails do not compile: %v", problems))
	}
	return Policy{Set: engine.NewPolicySet(compiled), Deny: source.Spec.Deny}
})
