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

// A warning names so many namespaces or workloads, and counts the rest.
const (
	maxNamespacesListed = 3
	maxWorkloadsListed  = 10
)

// warnOfImpact runs when a policy is created, updated or deleted. It says how many pods
// the change would leave without a required attribute, or with other labels, which workloads
// would lose a pinned text, and whether the baseline approves it. It never refuses.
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
	var versions []*engine.Policy
	for _, stored := range h.cluster.Policies() {
		if stored.Name != policy.Name {
			continue
		}
		if !isDelete && stored.UID == policy.UID && stored.Generation == policy.Generation {
			return ans, nil // The spec stays as it was.
		}
		versions = append(versions, stored.Compiled)
	}
	var written *engine.Policy
	if !isDelete {
		var problems []engine.Problem
		written, problems = engine.Compile(&policy)
		if engine.HasErrors(problems) {
			return ans, nil // checkPolicy refuses it.
		}
		if slices.ContainsFunc(versions, written.IsSameAs) {
			return ans, nil // Only prose or layout changes.
		}
		versions = append(versions, written)
	}
	ans.warnings = h.approvalWarnings(ctx, policy.Name, written)
	proposed := state.NewPolicySet(h.policiesWith(policy.Name, written), h.cluster.Approval())
	ans.warnings = append(ans.warnings, h.impactWarnings(ctx, proposed, versions)...)
	return ans, nil
}

// policiesWith returns the cached policies, with this one in place of any other of its name. It is nil for a deletion.
func (h *Handler) policiesWith(name string, policy *engine.Policy) []*engine.Policy {
	var policies []*engine.Policy
	if policy != nil {
		policies = append(policies, policy)
	}
	for _, stored := range h.cluster.Policies() {
		if stored.Name != name {
			policies = append(policies, stored.Compiled)
		}
	}
	return policies
}

const impactNotChecked = "could not check whether pods would lose a required attribute: run `kubectl nodeinfo diff`"

// impactWarnings decides with the proposed policies for each bound, unfinished pod to which one of
// the changed ones applies, and describes what those pods would lose. If it cannot look at
// them all, because the watches are stale or time runs out, it says so.
func (h *Handler) impactWarnings(ctx context.Context, proposed *state.PolicySet, changed []*engine.Policy) []string {
	if h.cluster.CheckWatches() != nil {
		return []string{impactNotChecked}
	}
	namespaces := h.cluster.NamespacesUnder(changed)
	if len(namespaces) == 0 {
		return nil
	}
	isConcerned := func(pod *state.Pod) bool { return namespaces[pod.Namespace] && pod.Node != "" && !pod.Finished }
	asks := func(pod *state.Pod) bool { return pod.Request.Active || pod.HasOwnedKeys() }
	// Those that ask go first, in case time runs out.
	pods := slices.Concat(
		h.cluster.AllPods(func(pod *state.Pod) bool { return isConcerned(pod) && asks(pod) }),
		h.cluster.AllPods(func(pod *state.Pod) bool { return isConcerned(pod) && !asks(pod) && pod.HasProjectedKeys() }),
	)

	var warnings []string
	losing := podCounts{}
	relabelled := podCounts{}
	unpinned := map[string]bool{}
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
		has := pod.PodState()
		has.Signer, _ = h.cluster.Signer(pod)
		delivery := pod.Request.Redeliver(decision, has)
		if losesRequired(pod.Request, has, delivery) {
			losing[pod.Namespace]++
		}
		if changesLabel(has, delivery) || changesProjectedLabel(pod, decision, delivery) {
			relabelled[pod.Namespace]++
		}
		if len(pod.Request.LostPins(has, delivery)) > 0 {
			unpinned[pod.Namespace+"/"+pod.Pinning.Workload] = true
		}
	}
	if len(unpinned) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s would lose a pinned text: %s",
			plural.Count(len(unpinned), "workload"), plural.Some(slices.Sorted(maps.Keys(unpinned)), maxWorkloadsListed)))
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
func losesRequired(request engine.Request, has engine.PodState, delivery engine.Delivery) bool {
	for i, outcome := range delivery.Outcomes {
		_, hasNow := has.Annotations[outcome.Attribute.AnnotationKey()]
		if hasNow && !outcome.Visible && request.Asks[i].Required {
			return true
		}
	}
	return false
}

// changesLabel reports whether the delivery replaces or removes a label that the pod has now.
func changesLabel(has engine.PodState, delivery engine.Delivery) bool {
	for key, old := range has.Labels {
		if value, kept := delivery.Labels[key]; !kept || value != old {
			return true
		}
	}
	return false
}

// changesProjectedLabel reports whether a decision replaces or removes a projected label that the pod has now.
func changesProjectedLabel(pod *state.Pod, decision *engine.Decision, own engine.Delivery) bool {
	if !pod.HasProjectedKeys() {
		return false
	}
	in := engine.Projecting{Subject: pod.Subject(), Owner: engine.KnownSelector(nil), Own: own}
	for _, key := range in.Subject.Keys {
		if key.IsSet {
			in.Coverage.Wants = append(in.Coverage.Wants, engine.Want{Target: key.Target, Attribute: key.Attribute})
		}
	}
	return len(decision.DeliverProjected(in).LabelEdits) > 0
}
