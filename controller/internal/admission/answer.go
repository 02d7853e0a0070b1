package admission

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/engine"
)

// outcome is a label of the reviews metric.
type outcome string

const (
	allowed   outcome = "allowed"   // with nothing to deliver
	delivered outcome = "delivered" // every required attribute
	held      outcome = "held"      // some required attribute is missing
	deferred  outcome = "deferred"  // left to the reconciler, since this replica could not decide
	refused   outcome = "refused"
	malformed outcome = "malformed"
)

// maxMessages keeps a refusal readable. The rest are counted.
const maxMessages = 20

// answer is what a hook concludes. Tenants read its refusal and warnings.
type answer struct {
	outcome  outcome
	refusal  string
	warnings []string
	patch    []jsonpatch.Operation
}

func refuse(reason string) answer { return answer{outcome: refused, refusal: reason} }

// judge refuses for the errors among problems, and warns of the rest.
func judge(problems []engine.Problem) answer {
	var faults, warnings []string
	for _, p := range problems {
		if p.Warning {
			warnings = append(warnings, p.String())
		} else {
			faults = append(faults, p.String())
		}
	}
	a := answer{outcome: allowed}
	if len(faults) > 0 {
		a = refuse(strings.Join(first(faults), "\n"))
	}
	a.warnings = first(warnings)
	return a
}

func first(messages []string) []string {
	if len(messages) <= maxMessages {
		return messages
	}
	return append(messages[:maxMessages], fmt.Sprintf("and %d more", len(messages)-maxMessages))
}

func (a *answer) add(pointer string, value any) {
	a.patch = append(a.patch, jsonpatch.NewOperation("add", pointer, value))
}

// insert adds to the pod's lists in place, so fields that this build does not know survive.
func (a *answer) insert(insertions []engine.Insertion) {
	for _, in := range insertions {
		list := pointer(in.Path...)
		if in.Create {
			a.add(list, in.Items)
			continue
		}
		for i, item := range in.Items {
			position := "-"
			if in.Front {
				position = strconv.Itoa(i)
			}
			a.add(list+"/"+position, item)
		}
	}
}

func (a *answer) remove(paths []engine.Path) {
	for _, path := range paths {
		a.patch = append(a.patch, jsonpatch.NewOperation("remove", pointer(path...), nil))
	}
}

// deliver adds a delivery's annotations to an object that arrived with those in has.
// Labels are left to the reconciler: a Binding drops them.
func (a *answer) deliver(d engine.Delivery, has map[string]string) {
	a.outcome = held
	if d.Ready {
		a.outcome = delivered
	}
	if len(has) == 0 {
		a.add("/metadata/annotations", d.Annotations)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(d.Annotations)) {
		a.add(pointer("metadata", "annotations", key), d.Annotations[key])
	}
}

func ownedKeys(all map[string]string) []string {
	var keys []string
	for key := range all {
		if engine.IsOwned(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

var escapeStep = strings.NewReplacer("~", "~0", "/", "~1")

func pointer(steps ...string) string {
	var p strings.Builder
	for _, step := range steps {
		p.WriteString("/" + escapeStep.Replace(step))
	}
	return p.String()
}

func (a *answer) response(uid types.UID) (*admissionv1.AdmissionResponse, error) {
	r := &admissionv1.AdmissionResponse{UID: uid, Allowed: a.outcome != refused}
	for _, warning := range a.warnings {
		// The API server drops a warning that holds a control character.
		r.Warnings = append(r.Warnings, "nodeinfo: "+strings.Join(strings.Fields(warning), " "))
	}
	var err error
	if !r.Allowed {
		r.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: a.refusal}
	} else if len(a.patch) > 0 {
		r.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
		r.Patch, err = json.Marshal(a.patch)
	}
	return r, err
}
