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

	"nodeinfo.dev/nodeinfo/engine"
)

// maxMessages keeps a refusal, or a list of warnings, short enough to read.
const maxMessages = 20

// answer is what a webhook concludes. Tenants read its refusal and its warnings.
type answer struct {
	outcome  outcome
	refusal  string
	warnings []string
	patch    []jsonpatch.Operation
}

func allow() answer { return answer{outcome: allowed} }

func refuse(reason string) answer { return answer{outcome: refused, refusal: reason} }

// answerFor refuses if any of the problems is an error. The other problems become warnings.
func answerFor(problems []engine.Problem) answer {
	var errorMessages, warnings []string
	for _, problem := range problems {
		if problem.Warning {
			warnings = append(warnings, problem.String())
		} else {
			errorMessages = append(errorMessages, problem.String())
		}
	}
	ans := allow()
	if len(errorMessages) > 0 {
		ans = refuse(strings.Join(truncate(errorMessages), "\n"))
	}
	ans.warnings = truncate(warnings)
	return ans
}

// truncate replaces the messages past maxMessages with a count of them. It may overwrite its argument.
func truncate(messages []string) []string {
	if len(messages) <= maxMessages {
		return messages
	}
	return append(messages[:maxMessages], fmt.Sprintf("and %d more", len(messages)-maxMessages))
}

// add appends an "add" operation to the patch.
func (a *answer) add(pointer string, value any) {
	a.patch = append(a.patch, jsonpatch.NewOperation("add", pointer, value))
}

// insert adds the items that wiring needs to the pod's lists. It never replaces a list
// that exists, so fields that this build does not know survive.
func (a *answer) insert(insertions []engine.Insertion) {
	for _, insertion := range insertions {
		list := jsonPointer(insertion.Path...)
		if insertion.Create {
			a.add(list, insertion.Items)
			continue
		}
		for i, item := range insertion.Items {
			position := "-" // the end of the list
			if insertion.Front {
				position = strconv.Itoa(i)
			}
			a.add(list+"/"+position, item)
		}
	}
}

// remove appends a "remove" operation to the patch for each path.
func (a *answer) remove(paths []engine.Path) {
	for _, path := range paths {
		a.patch = append(a.patch, jsonpatch.NewOperation("remove", jsonPointer(path...), nil))
	}
}

// addMetadata adds entries to an object's "annotations" or "labels", which are the existing ones.
func (a *answer) addMetadata(field string, entries, existing map[string]string) {
	if len(existing) == 0 && len(entries) > 0 {
		// A JSON patch cannot add a key to a map that is missing.
		a.add(jsonPointer("metadata", field), entries)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		a.add(jsonPointer("metadata", field, key), entries[key])
	}
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// jsonPointer writes a path as RFC 6901 does.
func jsonPointer(steps ...string) string {
	var pointer strings.Builder
	for _, step := range steps {
		pointer.WriteString("/" + pointerEscaper.Replace(step))
	}
	return pointer.String()
}

// response puts the answer in the API server's form, for the request with that UID.
func (a *answer) response(uid types.UID) (*admissionv1.AdmissionResponse, error) {
	response := &admissionv1.AdmissionResponse{UID: uid, Allowed: a.outcome != refused}
	for _, warning := range a.warnings {
		// The API server drops a warning that has a control character, such as a line break.
		oneLine := strings.Join(strings.Fields(warning), " ")
		response.Warnings = append(response.Warnings, "nodeinfo: "+oneLine)
	}
	if !response.Allowed {
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: a.refusal}
		return response, nil
	}
	if len(a.patch) == 0 {
		return response, nil
	}
	patch, err := json.Marshal(a.patch)
	if err != nil {
		return nil, err
	}
	response.Patch = patch
	response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	return response, nil
}
