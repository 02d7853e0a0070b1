package admission

import (
	"context"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
)

// maxNamespacesListed is how many namespaces a warning names. It counts the rest.
const maxNamespacesListed = 3

// warnOfImpact runs when a policy is created, updated or deleted. It says how many pods
// the change would leave without a required attribute, or with other labels, and never refuses.
//
// A caller could learn any node's attributes from those numbers, so it is served only on the secret path.
func (h *Handler) warnOfImpact(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	isDelete := request.Operation == admissionv1.Delete
	object := request.Object
	if isDelete {
		object = request.OldObject
	}
	var policy engine.NodeInfoPolicy
	if err := kjson.Unmarshal(object.Raw, &policy); err != nil {
		return answer{}, err
	}

	ans := allow()
	if change, ok := proposeChange(h.cluster.Policies(), &policy, isDelete); ok {
		ans.warnings = h.impactWarnings(ctx, change)
	}
	return ans, nil
}

// policyChange is what the write of one policy would do.
type policyChange struct {
	// proposed is all the policies as they would be afterwards.
	proposed []*engine.Policy
	// versions is that one policy before and after, which tells the namespaces that the change can touch.
	versions []*engine.Policy
}

// proposeChange applies a write to the stored policies. It returns false if the write
// would change no decision: it leaves the spec as it was, or checkPolicy will refuse it.
func proposeChange(stored []*state.Policy, policy *engine.NodeInfoPolicy, isDelete bool) (policyChange, bool) {
	var change policyChange
	for _, existing := range stored {
		if existing.Name != policy.Name {
			change.proposed = append(change.proposed, existing.Compiled)
			continue
		}
		sameSpec := existing.UID == policy.UID && existing.Generation == policy.Generation
		if sameSpec && !isDelete {
			return policyChange{}, false
		}
		change.versions = append(change.versions, existing.Compiled)
	}
	if isDelete {
		return change, true
	}
	compiled, problems := engine.Compile(policy)
	if engine.HasErrors(problems) {
		return policyChange{}, false
	}
	change.proposed = append(change.proposed, compiled)
	change.versions = append(change.versions, compiled)
	return change, true
}

// impactWarnings decides with the proposed policies for each bound, unfinished pod that
// the change can touch, and describes what those pods would lose. If it cannot look at
// them all, because the watches are stale or time runs out, it says so.
func (h *Handler) impactWarnings(ctx context.Context, change policyChange) []string {
	if h.cluster.CheckWatches() != nil {
		return []string{"could not check whether pods would lose a required attribute: run `kubectl nodeinfo diff`"}
	}
	namespaces := h.cluster.NamespacesUnder(change.versions)
	if len(namespaces) == 0 {
		return nil
	}
	proposed := state.NewPolicySet(change.proposed)
	pods := h.cluster.Pods(func(pod *state.Pod) bool {
		return namespaces[pod.Namespace] && pod.Node != "" && !pod.Finished
	})

	var warnings []string
	losing := podCounts{}
	relabelled := podCounts{}
	for i, pod := range pods {
		if ctx.Err() != nil {
			warnings = append(warnings,
				fmt.Sprintf("there was time to check only %d of %d pods: run `kubectl nodeinfo diff`", i, len(pods)))
			break
		}
		decision, err := h.cluster.DecideFromCacheWith(proposed, pod)
		if err != nil {
			// The pod's node or namespace is unknown, so the leader would leave the pod as it is.
			continue
		}
		has := pod.Holding()
		delivery := pod.Request.Redeliver(decision, has)
		if losesRequired(pod.Request, has, delivery) {
			losing[pod.Namespace]++
		}
		if changesLabel(has, delivery) {
			relabelled[pod.Namespace]++
		}
	}
	if len(losing) > 0 {
		warnings = append(warnings, losing.describe("would lose a required attribute"))
	}
	if len(relabelled) > 0 {
		warnings = append(warnings,
			relabelled.describe("would have a label changed or removed, and leave the Services that select on it"))
	}
	return warnings
}

// podCounts counts pods by namespace.
type podCounts map[string]int

// describe writes, for example, "2 pods would lose a required attribute (in team)".
func (c podCounts) describe(effect string) string {
	total := 0
	for _, count := range c {
		total += count
	}
	namespaces := plural.Some(slices.Sorted(maps.Keys(c)), maxNamespacesListed)
	return fmt.Sprintf("%s %s (in %s)", plural.Count(total, "pod"), effect, namespaces)
}

// losesRequired reports whether the delivery lacks a required attribute that the pod has now.
func losesRequired(request engine.Request, has engine.Holding, delivery engine.Delivery) bool {
	for i, outcome := range delivery.Outcomes {
		_, hasNow := has.Annotations[outcome.Attribute.AnnotationKey()]
		if hasNow && !outcome.Visible && request.Asks[i].Required {
			return true
		}
	}
	return false
}

// changesLabel reports whether the delivery replaces or removes a label that the pod has now.
func changesLabel(has engine.Holding, delivery engine.Delivery) bool {
	for key, old := range has.Labels {
		if value, kept := delivery.Labels[key]; !kept || value != old {
			return true
		}
	}
	return false
}
