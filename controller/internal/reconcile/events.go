package reconcile

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// maxListed keeps an Event within the API server's limit of 1 KiB.
const maxListed = 700

// events tells tenants what happened to their pods: never why, and never a value.
type events struct {
	recorder record.EventRecorder

	mu sync.Mutex
	// told holds the standing warnings of the few pods that have any, so that each is raised once.
	told map[state.Key]warnings
}

type warnings struct {
	uid                     types.UID
	unavailable, unlabelled string
}

func (e *events) report(pod *state.Pod, p plan) {
	var unavailable []engine.Attribute
	for i, o := range p.delivery.Outcomes {
		if !o.Visible && pod.Request.Asks[i].Required {
			unavailable = append(unavailable, o.Attribute)
		}
	}
	if pod.Finished || len(unavailable)+len(p.delivery.Unlabelled) == 0 {
		e.forget(pod.Key)
	} else {
		e.warn(pod, warnings{pod.UID, list(unavailable), list(p.delivery.Unlabelled)})
	}
	switch {
	case pod.Finished || !p.delivery.Ready:
	case pod.Held() && p.annotations[engine.KeyReady] != nil:
		e.raise(pod, corev1.EventTypeNormal, "NodeInfoDelivered", "Every required node attribute is now delivered")
	case !pod.Held() && p.annotations.touchValues():
		e.raise(pod, corev1.EventTypeNormal, "NodeInfoChanged", "Node attributes changed: files follow now, env vars at the next restart")
	}
}

func (e *events) warn(pod *state.Pod, now warnings) {
	e.mu.Lock()
	before := e.told[pod.Key]
	e.told[pod.Key] = now
	e.mu.Unlock()
	if before.uid != now.uid {
		before = warnings{}
	}
	if now.unavailable != "" && now.unavailable != before.unavailable {
		e.raise(pod, corev1.EventTypeWarning, "NodeInfoUnavailable", "Required node attributes are not available: "+now.unavailable)
	}
	if now.unlabelled != "" && now.unlabelled != before.unlabelled {
		e.raise(pod, corev1.EventTypeWarning, "NodeInfoLabelInvalid", "No label is set for attributes that a label cannot hold: "+now.unlabelled)
	}
}

// reportPatchError tells of a refusal at once, and of any other failure once it has
// lasted. It leaves out the API server's message, which may quote the patch.
func (e *events) reportPatchError(pod *state.Pod, err error, hasLasted bool) {
	switch {
	case isRefusal(err):
		e.raise(pod, corev1.EventTypeWarning, "NodeInfoPatchRefused", "The API server refused to update this pod's node attributes: the controller's log has its reason")
	case err != nil && !isRace(err) && hasLasted:
		e.raise(pod, corev1.EventTypeWarning, "NodeInfoPatchFailed", "The API server fails to update this pod's node attributes: the controller's log has its reason")
	}
}

func (e *events) reportFailedWithdrawal(pod *state.Pod, removals plan) {
	attributes := slices.Concat(removals.annotations.attributes(), removals.labels.attributes())
	slices.Sort(attributes)
	e.raise(pod, corev1.EventTypeWarning, "NodeInfoWithdrawalFailed", "Node attributes could not be taken off this pod: "+list(slices.Compact(attributes)))
}

func (e *events) forget(key state.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.told, key)
}

func (e *events) raise(pod *state.Pod, kind, reason, message string) {
	e.recorder.Event(&corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}, kind, reason, message)
}

func list(attributes []engine.Attribute) string {
	var names []string
	size := 0
	for _, a := range attributes {
		if size += len(a) + len(", "); size > maxListed {
			names = append(names, "and more")
			break
		}
		names = append(names, string(a))
	}
	return strings.Join(names, ", ")
}
