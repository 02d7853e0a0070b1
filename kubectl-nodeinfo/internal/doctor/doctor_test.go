package doctor

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/apitest"
)

func skipLabelled(key string) func(fixture) {
	return func(f fixture) {
		f.editHooks(mutating, "nodeinfo", func(hook *admissionv1.ValidatingWebhook) {
			if selector := hook.NamespaceSelector; selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist})
			}
		})
	}
}

func failDryRuns(f fixture) {
	f.Intercept(func(r apitest.Request) error {
		if r.Verb == "create" {
			return apierrors.NewInternalError(errors.New(`failed calling webhook "wire.nodeinfo.dev"`))
		}
		return nil
	})
}

func TestEachFaultIsFoundByItsCheckAndByNoOther(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(fixture)
		// want holds the start of "status: message" for each check that is not ok.
		want keys
	}{
		"nothing is wrong": {func(fixture) {}, keys{}},
		"the Secret is gone": {
			func(f fixture) { f.Delete("secrets", system, "nodeinfo") }, keys{"secret": "error: there is no Secret nodeinfo"},
		},
		"the last configuration is gone": {
			func(f fixture) { f.Delete(mutating, "", lastConfiguration) }, keys{"hooks": "warning: there is no MutatingWebhookConfiguration named zzz"},
		},
		"a path is not filled in": {
			func(f fixture) {
				f.editHooks(mutating, lastConfiguration, func(hook *admissionv1.ValidatingWebhook) { hook.ClientConfig.Service.Path = nil })
			},
			keys{"hooks": "error: the controller has not registered the path of last.nodeinfo.dev"},
		},
		"a selector skips served namespaces": {
			skipLabelled(corev1.LabelMetadataName), keys{"selectors": "error: the namespaceSelector of wire.nodeinfo.dev was rewritten, and skips team"},
		},
		"a selector is rewritten, to no effect yet": {skipLabelled("control-plane"), keys{"selectors": "warning: the namespaceSelector of wire.nodeinfo.dev, pods"}},
		"a hook has an object selector": {
			func(f fixture) {
				f.editHooks(mutating, lastConfiguration, func(hook *admissionv1.ValidatingWebhook) {
					hook.ObjectSelector = &metav1.LabelSelector{MatchLabels: keys{"a": "b"}}
				})
			},
			keys{"selectors": "error: last.nodeinfo.dev has an objectSelector"},
		},
		"the certificate has expired, and the leader is silent": {
			func(fixture) { time.Sleep(11 * 365 * 24 * time.Hour) },
			keys{"certificates": "error: the hooks' certificate authority expired", "leader": "error: the leader last renewed"},
		},
		"one replica is ready": {
			func(f fixture) { f.Patch("deployments", system, "nodeinfo", `{"status": {"readyReplicas": 1}}`) }, keys{"replicas": "warning: 1 of 2"},
		},
		"the webhook cannot be reached": {failDryRuns, keys{"admission": "error: a dry run of a pod failed"}},
		"a pod comes back unwired":      {func(f fixture) { f.Mutate(nil) }, keys{"admission": "error: a dry run of a pod in namespace team came back unwired"}},
		"a guard is not bound": {
			func(f fixture) { f.Delete("validatingadmissionpolicybindings", "", "nodeinfo-owned-keys") },
			keys{"guards": "error: ValidatingAdmissionPolicy nodeinfo-owned-keys"},
		},
		"a policy does not compile": {func(f fixture) { f.putPolicy("bad", `{match: "ns."}`) }, keys{"policies": "error: these do not compile"}},
		"a denied value stays, and no Event tells": {
			func(f fixture) { f.putPolicy("deny", denyRacks) }, keys{"withdrawals": "error: these hold a value that policy no longer gives them: team/app"},
		},
		"a denied value stays on a node that is gone": {
			func(f fixture) { f.putPolicy("deny", denyRacks); f.Delete("nodes", "", "n") }, keys{"withdrawals": "error: these hold"},
		},
		"a value stays in a namespace that is left out": {
			func(f fixture) { f.putPod("left-out", "old", keys{rackKey: "r1"}) },
			keys{"withdrawals": "error: these hold a value that policy no longer gives them: left-out/old", "pods": "warning: these ask for attributes in a namespace that is not served"},
		},
		"a withdrawal is under way": {
			func(f fixture) {
				f.putPolicy("deny", denyRacks)
				time.AfterFunc(time.Second, func() { f.putPod("team", "app", keys{engine.KeyMissing: "value/rack"}) })
			},
			keys{},
		},
		"a patch keeps failing": {
			func(f fixture) { f.putPod("team", "full", nil); f.putEvent("NodeInfoPatchFailed", "full") },
			keys{"patches": "error: the controller's patches are refused or fail on team/full", "pods": "warning: the controller has not answered team/full"},
		},
		"a patch was refused, and has since succeeded": {func(f fixture) { f.putEvent("NodeInfoPatchRefused", "app") }, keys{}},
		"a pod waits": {
			func(f fixture) { f.PutNode("n", nil); f.putPod("team", "app", keys{engine.KeyMissing: "value/rack"}) },
			keys{"pods": "warning: these lack a required attribute: team/app"},
		},
		"a pod runs without its value": {
			func(f fixture) {
				f.PutNode("n", nil)
				f.putPod("team", "app", keys{engine.KeyMissing: "value/rack"})
				f.Patch("pods", "team", "app", `{"status": {"phase": "Running"}}`)
			},
			keys{"pods": "warning: these run, but lack"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withInstallation(t, func(f fixture) {
				test.harm(f)
				got := keys{}
				for _, result := range f.run().Checks {
					if result.Status == OK {
						continue
					}
					got[result.Check] = string(result.Status) + ": " + result.Message
					if want, wanted := test.want[result.Check]; wanted && strings.HasPrefix(got[result.Check], want) && result.Fix != "" {
						got[result.Check] = want
					}
				}
				if diff := cmp.Diff(test.want, got); diff != "" {
					f.t.Error(diff)
				}
			})
		})
	}
}

func TestAFailedDryRunPointsAtItsKnownCause(t *testing.T) {
	withInstallation(t, func(f fixture) {
		f.Delete("secrets", system, "nodeinfo")
		failDryRuns(f)
		if report := apitest.Encode(f.run()); strings.Contains(report, "firewall") || !strings.Contains(report, "mend the fault under secret") {
			f.t.Error(report)
		}
	})
}

func dependents(report *Report) keys {
	found := keys{}
	for _, d := range report.Workloads {
		found[d.Namespace+"/"+d.Workload] = string(d.InOutage)
	}
	return found
}

func TestWhatHappensToEachDependantInAnOutage(t *testing.T) {
	withInstallation(t, func(f fixture) {
		putOwned := func(kind, name, ownerKind, owner, annotations string) {
			f.Put(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: team, ownerReferences: [{kind: %s, name: %s, controller: true}]},
				spec: {template: {metadata: {annotations: {%s}}, spec: {containers: [{name: app}]}}}}`, kind, name, ownerKind, owner, annotations))
		}
		const asks = asksRack + ": value/rack"
		putOwned("Deployment", "web", "Application", "unlisted", asks)
		putOwned("ReplicaSet", "web-1", "Deployment", "web", asks)
		putOwned("StatefulSet", "made-by-a-pod", "Pod", "app", asks)
		putOwned("DaemonSet", "agent", "Operator", "unlisted", asks+`, nodeinfo.dev/gate: "false"`)
		f.putPod("kube-system", "system", nil)

		// Two pods that differ only in who added the gate.
		for name, owned := range (keys{"wired": `"f:volumeMounts": {"k:{\"mountPath\":\"/.nodeinfo-gate\"}": {}}`, "gated-by-admission": ""}) {
			pod := apitest.Pod("team", name, "", keys{asksRack: "value/rack"})
			pod.Annotations = nil
			fields := &metav1.FieldsV1{}
			if err := fields.UnmarshalJSON([]byte(`{"f:spec": {"f:containers": {"k:{\"name\":\"app\"}": {` + owned + `}}}}`)); err != nil {
				f.t.Fatal(err)
			}
			pod.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: fields}}
			f.Put(apitest.Encode(pod))
		}

		report := f.run()
		want := keys{
			"team/Pod/app": "refused", "team/Deployment/web": "refused", "team/StatefulSet/made-by-a-pod": "refused", "team/DaemonSet/agent": "starts",
			"team/Pod/wired": "held", "team/Pod/gated-by-admission": "refused", "kube-system/Pod/system": "held",
		}
		if diff := cmp.Diff(want, dependents(report)); diff != "" || !strings.Contains(fmt.Sprint(report.Notes), "Custom resources were not listed") {
			f.t.Error(diff, report.Notes)
		}
	})
}

func TestATenantIsToldOfItsOwnNamespaceAndOfWhatWasNotChecked(t *testing.T) {
	withInstallation(t, func(f fixture) {
		f.putPod("kube-system", "unseen", nil)
		f.Intercept(func(r apitest.Request) error {
			if r.Namespace != "team" || r.Resource == "cronjobs" {
				return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("by RBAC"))
			}
			return nil
		})
		report := f.run()
		if diff := cmp.Diff(keys{"team/Pod/app": "refused"}, dependents(report)); diff != "" {
			f.t.Error(diff)
		}
		for _, result := range report.Checks {
			if (result.Status == OK) != (result.Check == "admission") || result.Status != OK && result.Status != Skipped {
				f.t.Errorf("%+v", result)
			}
		}
		for _, part := range []string{"only namespace team", "may not list cronjobs in namespace team", "no pod in namespace team waits"} {
			if !strings.Contains(apitest.Encode(report), part) {
				f.t.Errorf("%q is not in %+v", part, report)
			}
		}
	})
}
