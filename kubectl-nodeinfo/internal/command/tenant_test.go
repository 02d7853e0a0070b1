package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/offer"
)

var teamOffers = offer.NewList([]engine.Offer{{Attribute: "value/rack", Help: hostile}, {Attribute: "value/zone", OnAllNodes: true}})

// tenantCluster is a cluster as a user sees it who may read only pods. Its controller gives
// the answers in turn, and then repeats the last. With no answers, the controller is down.
func tenantCluster(answers ...offer.ReviewStatus) *apitest.Server {
	cluster := apitest.New()
	cluster.Intercept(func(r apitest.Request) error {
		mayAsk := r.Resource == "attributereviews" && r.Namespace == "team"
		if mayAsk || r.Resource == "pods" || r.Verb == "discover" {
			return nil
		}
		return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("no"))
	})
	var asked atomic.Int32
	cluster.Mutate(func(review *unstructured.Unstructured) {
		if len(answers) > 0 {
			answer := answers[min(int(asked.Add(1)), len(answers))-1]
			review.Object["status"] = must(runtime.DefaultUnstructuredConverter.ToUnstructured(&answer))
		}
	})

	asks := map[string]string{"env.nodeinfo.dev/RACK": "value/rack", "env.nodeinfo.dev/ZONE": "value/zoen"}
	cluster.Put(apitest.Encode(apitest.Pod("team", "unbound", "", asks)))
	asks[engine.KeyMissing] = "value/rack,value/zoen"
	cluster.Put(apitest.Encode(apitest.Pod("team", "held", "n", asks)))
	cluster.Put(apitest.Encode(apitest.Pod("team", "pinned", "n", map[string]string{
		"env.nodeinfo.dev/RACK": "value/rack", "value.nodeinfo.dev/rack": "r1", engine.KeyReady: "true", engine.KeyPinDiffers: "value/rack",
	})))
	cluster.Put(apitest.Encode(apitest.Pod("team", "withdrawn", "n", map[string]string{
		"env.nodeinfo.dev/RACK": "value/rack", engine.KeyMissing: "value/rack", engine.KeyPinBasis: "value/rack=.seal",
	})))
	// Discovery knows only the kinds of stored objects.
	cluster.PutProjection("p", `{match: "false"}`)
	cluster.Put(`{apiVersion: nodeinfo.dev/v1alpha1, kind: AttributeReview, metadata: {namespace: team, name: a}}`)
	return cluster
}

func deploymentAsking(namespace, annotations string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: %s},
 spec: {template: {metadata: {annotations: {%s}}, spec: {containers: [{name: app}]}}}}
`, namespace, annotations)
}

func TestWhatATenantIsTold(t *testing.T) {
	truncated := teamOffers
	truncated.Truncated = true
	projecting := teamOffers
	projecting.Projected = []offer.ProjectedKey{{In: "label", Key: "example.com/zone", Attribute: "value/zone"}}
	var (
		up       = []offer.ReviewStatus{{List: &teamOffers}}
		long     = []offer.ReviewStatus{{List: &truncated}}
		unserved = []offer.ReviewStatus{{List: new(offer.UnservedList())}}
		busy     = offer.ReviewStatus{Failure: "the controller is busy"}
		typo     = deploymentAsking("team", "env.nodeinfo.dev/A: value/zoen")
		sound    = deploymentAsking("team", "env.nodeinfo.dev/A: value/zone")
	)
	const suggestion = "value/zoen is not offered in this namespace; did you mean value/zone?"
	for name, test := range map[string]struct {
		args, stdin string
		answers     []offer.ReviewStatus
		code        int
		// says has texts that the output must have, and omits one that it must not.
		says  []string
		omits string
	}{
		"a list":                   {args: "list", answers: up, says: []string{"value/rack some", "value/zone all"}},
		"a list after a wait":      {args: "list", answers: []offer.ReviewStatus{busy, up[0]}, says: []string{"value/zone"}},
		"a list that is cut short": {args: "list", answers: long, says: []string{"and more"}},
		"a namespace that is not served": {
			args: "list -o json", answers: unserved, says: []string{`"attributes": [], "unserved": true`},
		},
		"no list while the controller is down": {args: "list -o json", code: 2, says: []string{"did not answer"}, omits: "attributes"},
		"no list while it is busy":             {args: "list", answers: []offer.ReviewStatus{busy}, code: 2, says: []string{"is busy"}},
		"no list of another namespace":         {args: "list -n other", answers: up, code: 2, says: []string{"the role edit"}},
		"no list that ignores the given policies": {
			args: "list -p -", stdin: allowAll, answers: up, code: 2, says: []string{"forbidden", "leave out -f and -p"},
		},

		"a manifest with a typo": {
			args: "preview -f -", stdin: typo, answers: up, code: 1, says: []string{"NOT OFFERED", suggestion, "all that you can see"},
		},
		"a manifest with a typo, as JSON": {
			args: "preview -f - -o json", stdin: typo, answers: up, code: 1,
			says: []string{`"kind": "Preview"`, `"nodes": []`, `"required": true, "reason": "NotOffered"`, `"nodes": "none"`},
		},
		"a sound manifest": {args: "preview -f -", stdin: sound, answers: up, says: []string{"all nodes give", "all that you can see"}},
		"a manifest that only a projection covers": {
			args: "preview -f -", stdin: deploymentAsking("team", ""), answers: []offer.ReviewStatus{{List: &projecting}},
			says: []string{"Deployment/app", "example.com/zone"},
		},
		"a manifest that nothing covers": {
			args: "preview -f -", stdin: deploymentAsking("team", ""), answers: up, code: 2, says: []string{"`list` still shows"},
		},
		"a plain workload of another namespace fails nothing": {
			args: "preview -f - -A", stdin: sound + deploymentAsking("other", ""), answers: up,
			says: []string{"all nodes give", "It is not known what projections give in namespace other"},
		},
		"a manifest that some nodes would hold": {
			args: "preview -f -", stdin: deploymentAsking("team", "env.nodeinfo.dev/A: value/rack"), answers: up,
			says: []string{"only some nodes give"},
		},
		"an optional typo": {
			args: "preview -f -", stdin: deploymentAsking("team", "env.nodeinfo.dev/A: value/zoen, nodeinfo.dev/optional: value/zoen"),
			answers: up, says: []string{suggestion},
		},
		"a manifest that a truncated list cannot answer": {
			args: "preview -f -", stdin: typo, answers: long, code: 2, says: []string{"was not checked"}, omits: "is not offered",
		},
		"a manifest in a namespace that is not served": {
			args: "preview -f -", stdin: sound, answers: unserved, code: 1, says: []string{"does not serve"},
		},
		"a manifest while the controller is down": {
			args: "preview -f -", stdin: sound, code: 2, says: []string{"did not answer"}, omits: "Deployment/app",
		},
		"another namespace hides no answer, and does not pass": {
			args: "preview -f - -A", stdin: sound + deploymentAsking("other", "env.nodeinfo.dev/A: value/zone"), answers: up, code: 2,
			says: []string{"all nodes give", "what namespace other is offered"},
		},
		"no preview that ignores the given policies": {
			args: "preview -f -", stdin: sound + "---\n" + allowAll, answers: up, code: 2, says: []string{"leave out --node and any policies"},
		},
		"no preview that ignores the given node": {args: "preview -f - --node n", stdin: sound, answers: up, code: 2, omits: "all nodes"},
		"no preview of the namespace":            {args: "preview", answers: up, code: 2, says: []string{"`list` still shows"}},

		"a held pod": {
			args: "preview pod/held", answers: up, code: 1,
			says: []string{"value/rack (required): NotOnThisNode", "value/zoen (required): NotOffered", "but not on this node", suggestion},
		},
		"a pod whose pin differs from its node": {args: "preview pod/pinned", says: []string{"r1", "value/rack is pinned"}},
		"a pod that has lost its pinned text": {
			args: "preview pod/withdrawn", answers: up, code: 1, says: []string{"the pod can get back only"}, omits: "NotOnThisNode",
		},
		"a pod with no node": {
			args: "preview pod/unbound", answers: up, code: 1,
			says: []string{"value/rack is offered on some nodes", suggestion}, omits: "NotOnThisNode",
		},
		"a held pod while the controller is down": {
			args: "preview pod/held", code: 1, says: []string{"missing value/rack", "did not answer"}, omits: "NotOffered",
		},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"-n", "team", "--server", tenantCluster(test.answers...).Listen(t)}, strings.Fields(test.args)...)
			code, stdout, stderr := run(t, test.stdin, args...)
			text := strings.Join(strings.Fields(stdout+stderr), " ")
			if code != test.code || (test.omits != "" && strings.Contains(text, test.omits)) {
				t.Errorf("exit code %d, want %d and no %q:\n%s%s", code, test.code, test.omits, stdout, stderr)
			}
			for _, part := range test.says {
				if !strings.Contains(text, part) {
					t.Errorf("%q is not in:\n%s%s", part, stdout, stderr)
				}
			}
		})
	}
}

func TestAnOlderControllerIsNotTakenForALackOfRights(t *testing.T) {
	cluster := tenantCluster()
	cluster.Delete("attributereviews", "team", "a")
	code, _, stderr := run(t, "", "list", "-n", "other", "--server", cluster.Listen(t))
	if code != 2 || !strings.Contains(strings.Join(strings.Fields(stderr), " "), "too old") {
		t.Errorf("exit code %d:\n%s", code, stderr)
	}
}

func TestARefusedListIsBlamedOnWhatRefusedIt(t *testing.T) {
	forbidden := func(why string) *apierrors.StatusError {
		return apierrors.NewForbidden(schema.GroupResource{Group: v1alpha1.Group, Resource: "attributereviews"}, "list", errors.New(why))
	}
	terminating := forbidden("unable to create new content in namespace team because it is being terminated")
	terminating.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: corev1.NamespaceTerminatingCause}}
	for refusal, want := range map[*apierrors.StatusError]string{
		forbidden("exceeded quota: objects, requested: count/attributereviews.nodeinfo.dev=1"):         "a ResourceQuota refuses",
		forbidden("status unknown for quota: objects, resources: count/attributereviews.nodeinfo.dev"): "a ResourceQuota refuses",
		forbidden(`admission webhook "kinds.example.com" denied the request: not on the list`):         "an admission rule refuses",
		forbidden("ValidatingAdmissionPolicy 'kinds' with binding 'kinds' denied request: no"):         "an admission rule refuses",
		forbidden(`User "quota" cannot create resource "attributereviews"`):                            "the role edit",
		terminating: "is being deleted",
	} {
		cluster := tenantCluster()
		cluster.Intercept(func(r apitest.Request) error {
			if r.Verb == "discover" {
				return nil
			}
			return refusal
		})
		code, _, stderr := run(t, "", "list", "-n", "team", "--server", cluster.Listen(t))
		text := strings.Join(strings.Fields(stderr), " ")
		blamesRBAC := strings.Contains(text, "the role edit")
		if code != 2 || !strings.Contains(text, want) || blamesRBAC != (want == "the role edit") {
			t.Errorf("want %q, and got exit code %d:\n%s", want, code, stderr)
		}
	}
}

func TestHostileHelpStaysText(t *testing.T) {
	server := tenantCluster(offer.ReviewStatus{List: &teamOffers}).Listen(t)
	for _, format := range []string{"table", "wide", "json", "yaml"} {
		code, stdout, stderr := run(t, "", "list", "-n", "team", "--server", server, "-o", format)
		if code != 0 || !strings.Contains(stdout, "onerror") {
			t.Fatalf("%s: exit code %d, and the text is not in the output:\n%s%s", format, code, stdout, stderr)
		}
		checkSafeToPrint(t, stdout, format)
		checkSafeToParse(t, stdout, format)
	}
}

func TestAnAdministratorsListNeedsNoController(t *testing.T) {
	cluster := apitest.New()
	cluster.PutNode("n", map[string]string{"zone": "a"})
	cluster.PutNamespace("team", nil)
	listed := func() []offer.Attribute {
		code, stdout, stderr := run(t, "", "list", "-n", "team", "-o", "json", "--server", cluster.Listen(t))
		var list offer.List
		if err := json.Unmarshal([]byte(stdout), &list); err != nil || code != 0 {
			t.Fatalf("exit code %d:\n%s%s", code, stdout, stderr)
		}
		return list.Attributes
	}
	if got := listed(); len(got) != 0 {
		t.Errorf("with no policies, got %v", got)
	}
	cluster.Put(allowAll)
	if got := listed(); len(got) != 1 || got[0] != (offer.Attribute{Name: "label/zone", Nodes: offer.All}) {
		t.Errorf("got %v", got)
	}
}
