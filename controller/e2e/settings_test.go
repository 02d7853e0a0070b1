//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/controller/e2e/cluster"
	"nodeinfo.dev/nodeinfo/engine"
)

// withValues returns a policy of that many rules, which matches no namespace.
func withValues(count int) engine.PolicySpec {
	spec := engine.PolicySpec{Match: "false"}
	for i := range count {
		spec.Values = append(spec.Values, engine.Rule{Name: fmt.Sprint("v", i), Expression: "1"})
	}
	return spec
}

// One upgrade makes every setting, since each takes a rollout.
func TestSettingsOfTheChart(t *testing.T) {
	served := newTeam(t)
	left := newTeam(t)
	node := served.node("r1")
	left.setRack(cluster.Node, "r1")
	left.create(left.asking("before", nil))
	left.awaitFile("before", "r1")
	must(kube.ApplyPolicy("large", withValues(100)))(t)
	t.Cleanup(func() {
		kubectl(t, "", "delete", "nodeinfopolicy", "large", "--ignore-not-found")
		check(t, kube.Install())
	})
	check(t, kube.Install("--set=freshness=watched,policySetLimit=200Ki,excludeNamespaces={"+left.name+"}"))

	t.Run("a set that is past the limit is served, and may only shrink", func(t *testing.T) {
		wantFromAdmission(t, served.place(served.asking("app", nil), node), havingRack("r1"))
		const message = "more than the limit of 200Ki"
		_, err := kube.ApplyPolicy("more", withValues(1))
		wantRefusal(t, err, message)
		stored := kubectl(t, "", "get", "nodeinfopolicies", "-o", "yaml")
		check(t, contains(plugin(t, 1, stored, "lint", "-", "--policy-set-limit=200Ki", "-o", "json").Stdout, message))
		must(kube.ApplyPolicy("large", withValues(99)))(t)
		kubectl(t, "", "delete", "nodeinfopolicy", "large")
		served.apply(served.denying())
		served.await("app", lackingRack)
	})

	t.Run("a namespace that is left out is not served, and the plugin knows", func(t *testing.T) {
		left.awaitFile("before", "")
		pod := left.asking("after", keys{"nodeinfo.dev/typo": ""})
		previewed := plugin(t, 1, manifest(t, pod), "preview", "-f", "-", "-o", "json").Stdout
		check(t, contains(previewed, "excludeNamespaces"))
		container := parse[preview](t, previewed).Results[0].Containers[0]
		left.create(pod)
		equal(t, true, container.Starts)
		equal(t, reading{container.Env, container.Files}, left.firstRead("after", "main"))
		check(t, contains(fmt.Sprint(left.audit().found("unmet-request")), "Pod/after", "does not serve"))
		awaitDoctor(t, 0, "own and "+left.name)
	})
}

func TestTheControllersRequestsHaveTheirOwnPriorityLevel(t *testing.T) {
	t.Parallel()
	newTeam(t).awaitCondition(metav1.ConditionTrue, "")
	check(t, contains(kubectl(t, "", "get", "--raw", "/metrics"),
		`apiserver_flowcontrol_dispatched_requests_total{flow_schema="nodeinfo",priority_level="nodeinfo"}`))
}
