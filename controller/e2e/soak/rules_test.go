//go:build e2e

package soak

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// secret is a label of every node. The policy allows it, and the baseline's guard always denies it. The stored
// guard moves from one name to another, and is often missing.
const secret engine.Attribute = "label/secret"

var (
	guard      = engine.PolicySpec{Match: "true", Deny: []engine.Rule{{Name: "secret", Expression: "attr.name == '" + string(secret) + "'"}}}
	guardNames = []string{"guard", "moved-guard"}
)

// closedNodes denies what the value reads of a closed node. It is a policy of its own, whose match never fails.
var closedNodes = engine.PolicySpec{
	Match: "true",
	Deny:  []engine.Rule{{Name: "closed", Expression: "attr.name == 'label/epoch' && node.labels[?'open'].orValue('') != 'true'"}},
}

// markPolicy gives a value that names an epoch of the baseline, and those of the namespace and the node.
func markPolicy(baselineEpoch int, state state) engine.PolicySpec {
	mark := fmt.Sprintf(
		"'baseline=%d ' + ns.name + '=' + ns.labels[?'epoch'].orValue('') + ' ' + node.name + '=' + node.labels[?'epoch'].orValue('')", baselineEpoch)
	return engine.PolicySpec{
		Match: "ns.name.startsWith('team-') && ns.labels['open'] == 'true'",
		Allow: []engine.Rule{{Name: "secret", Expression: guard.Deny[0].Expression}},
		Deny:  []engine.Rule{{Name: "closed", Expression: strconv.FormatBool(state != open)}},
		Values: []engine.Rule{
			{Name: "mark", Expression: mark},
			{Name: "label-mark", Expression: "(" + mark + ").replace('=', '_').replace(' ', '.')"},
		},
	}
}

func baselineInput() *input {
	return &input{name: "baseline", write: func(epoch int, state state) (string, error) {
		return kube.ApplyBaseline(
			v1alpha1.ApprovedPolicy{Name: "closed-nodes", Spec: closedNodes},
			v1alpha1.ApprovedPolicy{Name: guardNames[0], Spec: guard},
			v1alpha1.ApprovedPolicy{Name: "soak", Spec: markPolicy(epoch, state)},
		)
	}}
}

// policyInput is the stored policy. Its text is by turns that of the baseline, and that of one which is yet to be written.
func policyInput(baseline *input) *input {
	return &input{name: "policy", write: func(epoch int, state state) (string, error) {
		return kube.ApplyPolicy("soak", markPolicy(len(baseline.epochs)-1+epoch%2, state))
	}}
}

// deploy makes the writes of one change, in any order, and may stop after any of them. A write is refused while its
// webhook is down, which is one more way to stop.
func (s *soak) deploy(random *rand.Rand, next state) {
	from := random.IntN(len(guardNames))
	writes := []func(){
		func() { _ = s.advance(s.baseline, next) },
		func() { _ = s.advance(s.policy, []state{next, open}[random.IntN(2)]) },
		func() { _, _ = kube.ApplyPolicy(guardNames[1-from], guard) },
		func() { _ = kube.DeletePolicy(guardNames[from]) },
	}
	for _, i := range random.Perm(len(writes))[:1+random.IntN(len(writes))] {
		writes[i]()
	}
}

// openAll starts an open epoch of the baseline, the policy and some more inputs.
func (s *soak) openAll(more ...*input) {
	for _, in := range append(more, s.baseline, s.policy) {
		s.check(cluster.Poll(time.Minute, func() error { return s.advance(in, open) }))
	}
}
