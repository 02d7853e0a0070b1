package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/offer"
)

const typoWarning = "nodeinfo: value/zoen is not offered in this namespace; did you mean value/zone?"

// fixedLister has the same lists for every namespace.
type fixedLister struct {
	remembered, current offer.List
	// turnErr is returned by AwaitTurn, and listErr by List.
	turnErr, listErr error
}

func offering(attributes ...engine.Attribute) fixedLister {
	var offers []engine.Offer
	for _, a := range attributes {
		offers = append(offers, engine.Offer{Attribute: a})
	}
	return fixedLister{remembered: offer.NewList(offers), current: offer.NewList(offers)}
}

func (c fixedLister) AwaitTurn(context.Context, string) error          { return c.turnErr }
func (c fixedLister) List(context.Context, string) (offer.List, error) { return c.current, c.listErr }
func (c fixedLister) Remembered(string) (offer.List, bool)             { return c.remembered, true }

func (c fixedLister) IsOffered(_ context.Context, _ string, a engine.Attribute) (bool, error) {
	return c.listErr == nil && !c.current.Lacks(a), c.listErr
}

// askWith puts a dry run in the namespace "team" to a handler that has the lister.
func askWith(t *testing.T, lister Lister, kind, object string, unserved ...string) *admissionv1.AdmissionResponse {
	t.Helper()
	handler := newHandler(newOnePod(), unserved...)
	handler.options.Lister = lister
	recorder := httptest.NewRecorder()
	body := string(must(reviewOf(kind, object, true)))
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, secretPath, strings.NewReader(body)))
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil || !review.Response.Allowed {
		t.Fatalf("not admitted: %s", recorder.Body)
	}
	return review.Response
}

// templateWith returns a pod, or a pod template, that has the given annotations.
func templateWith(annotations keys) string { return string(must(json.Marshal(plainPod(annotations)))) }

func TestWarningsOfWhatIsNotOffered(t *testing.T) {
	typo := keys{engine.EnvPrefix + "ZONE": "value/zoen"}
	zone := offering("value/zone")
	for name, test := range map[string]struct {
		annotations keys
		lister      fixedLister
		unserved    []string
		want        []string
	}{
		"a typo":               {annotations: typo, lister: zone, want: []string{typoWarning}},
		"one wanted as label":  {annotations: keys{engine.KeyLabels: "value/zoen"}, lister: zone, want: []string{typoWarning}},
		"not an optional one":  {annotations: keys{engine.EnvPrefix + "A": "value/zoen", engine.KeyOptional: "value/zoen"}, lister: zone},
		"not everything":       {annotations: keys{engine.EnvPrefix + "A": "*"}},
		"not where not served": {annotations: typo, lister: zone, unserved: []string{"team"}},
		"a sound request needs only the remembered list": {
			annotations: keys{engine.EnvPrefix + "ZONE": "value/zone"},
			lister:      fixedLister{remembered: zone.current, listErr: errors.New("a live read")},
		},
		"not what has just been allowed": {annotations: typo, lister: fixedLister{current: offering("value/zoen").current}},
		"what has just been denied is not suggested": {
			annotations: typo, lister: fixedLister{remembered: zone.current},
			want: []string{"nodeinfo: value/zoen is not offered in this namespace; see `kubectl nodeinfo list`"},
		},
		"a failure is told, without its details": {
			annotations: typo, lister: fixedLister{listErr: errors.New("node n1")},
			want: []string{"nodeinfo: could not check what is offered in this namespace, " +
				"since the controller could not confirm its view of the cluster: run `kubectl nodeinfo list`"},
		},
	} {
		template := templateWith(test.annotations)
		for kind, object := range map[string]string{"Pod": template, "Deployment": `{"spec": {"template": ` + template + `}}`} {
			t.Run(name+" in a "+kind, func(t *testing.T) {
				got := askWith(t, test.lister, kind, object, test.unserved...).Warnings
				if diff := cmp.Diff(test.want, got); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestAWorkloadWhosePodsWillBeRefusedIsAdmittedWithAWarning(t *testing.T) {
	object := `{"spec": {"template": ` + templateWith(keys{engine.EnvPrefix + "ZONE": "vaule/zone"}) + `}}`
	response := askWith(t, offering(), "Job", object)
	got := strings.Join(response.Warnings, "\n")
	if !strings.Contains(got, "its pods will be refused") || !strings.Contains(got, `did you mean "value"?`) || response.Patch != nil {
		t.Errorf("got %q and the patch %s", got, response.Patch)
	}
}

func TestWarningsAreFew(t *testing.T) {
	annotations := keys{}
	for i := range maxMessages + 5 {
		annotations[fmt.Sprint(engine.EnvPrefix, "V", i)] = fmt.Sprint("value/v", i)
	}
	got := askWith(t, offering(), "Pod", templateWith(annotations)).Warnings
	if len(got) != maxMessages+1 || got[maxMessages] != "nodeinfo: and 5 more" {
		t.Errorf("got %q", got)
	}
}

func TestTheAnswerToAReviewReplacesWhatItCameWith(t *testing.T) {
	const review = `{"metadata": {"namespace": "other"}, "status": {"list": {"attributes": [{"name": "value/mine", "nodes": "all"}]}}}`
	for name, test := range map[string]struct {
		lister   fixedLister
		unserved []string
		want     string
	}{
		"a list":        {lister: offering("value/zone"), want: `{"list":{"attributes":[{"name":"value/zone","nodes":"some"}]}}`},
		"an empty list": {lister: offering(), want: `{"list":{"attributes":[]}}`},
		"not served":    {lister: offering("value/zone"), unserved: []string{"team"}, want: `{"list":{"attributes":[],"unserved":true}}`},
		"no turn":       {lister: fixedLister{turnErr: context.DeadlineExceeded}, want: `{"failure":"the controller is busy"}`},
		"an error that names a node": {
			lister: fixedLister{listErr: errors.New("node n1")},
			want:   `{"failure":"the controller could not confirm its view of the cluster"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := askWith(t, test.lister, offer.ReviewKind, review, test.unserved...).Patch
			if want := `[{"op":"add","path":"/status","value":` + test.want + `}]`; string(got) != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestNoPublicPathAsksTheLister(t *testing.T) {
	pod := templateWith(keys{engine.EnvPrefix + "ZONE": "value/zoen"})
	// With no lister, a webhook that used one would panic.
	handler := newHandler(noPolicies{})
	handler.options.Lister = nil
	for _, path := range []string{"/wire", "/wired", "/forged-binding", "/policy", "/secret/wrong"} {
		for kind, object := range map[string]string{"Pod": pod, "Job": `{"spec": {"template": ` + pod + `}}`, offer.ReviewKind: "{}"} {
			recorder := httptest.NewRecorder()
			body := string(must(reviewOf(kind, object, true)))
			handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
			if strings.Contains(recorder.Body.String(), "offered") {
				t.Errorf("a %s on %s got %s", kind, path, recorder.Body)
			}
		}
	}
}
