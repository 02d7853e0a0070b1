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

// warnOfImpact says how many pods a change of policy would leave without a
// required attribute, or with other labels. A caller could learn any node's
// attributes from those numbers, so it is served on the secret path only.
func (h *Handler) warnOfImpact(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	a := answer{outcome: allowed}
	deleting := request.Operation == admissionv1.Delete
	object := request.Object
	if deleting {
		object = request.OldObject
	}
	var policy engine.NodeInfoPolicy
	if err := kjson.Unmarshal(object.Raw, &policy); err != nil {
		return a, err
	}
	// The policy's versions, before and after, tell which namespaces the change can touch.
	var proposed, versions []*engine.Policy
	for _, stored := range h.cluster.Policies() {
		switch {
		case stored.Name != policy.Name:
			proposed = append(proposed, stored.Compiled)
		case !deleting && stored.UID == policy.UID && stored.Generation == policy.Generation:
			return a, nil // the spec is as it was
		default:
			versions = append(versions, stored.Compiled)
		}
	}
	if !deleting {
		compiled, problems := engine.Compile(&policy)
		if engine.HasErrors(problems) {
			return a, nil // checkPolicy refuses it
		}
		proposed = append(proposed, compiled)
		versions = append(versions, compiled)
	}
	if h.cluster.CheckWatches() != nil {
		a.warnings = []string{"could not check whether pods would lose a required attribute: run `kubectl nodeinfo diff`"}
	} else if namespaces := h.cluster.NamespacesUnder(versions); len(namespaces) > 0 {
		a.warnings = h.impact(ctx, state.NewPolicySet(proposed), namespaces)
	}
	return a, nil
}

func (h *Handler) impact(ctx context.Context, proposed *state.PolicySet, namespaces map[string]bool) (warnings []string) {
	losing, relabelled := podCounts{}, podCounts{}
	pods := h.cluster.Pods(func(p *state.Pod) bool { return namespaces[p.Namespace] && p.Node != "" && !p.Finished })
	for i, pod := range pods {
		if ctx.Err() != nil {
			warnings = append(warnings, fmt.Sprintf("there was time to check only %d of %d pods: run `kubectl nodeinfo diff`", i, len(pods)))
			break
		}
		decision, err := h.cluster.DecideFromCacheWith(proposed, pod)
		if err != nil {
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
		warnings = append(warnings, relabelled.describe("would have a label changed or removed, and leave the Services that select on it"))
	}
	return warnings
}

// podCounts counts pods by namespace.
type podCounts map[string]int

func (c podCounts) describe(fate string) string {
	total := 0
	for _, count := range c {
		total += count
	}
	return fmt.Sprintf("%s %s (in %s)", plural.Count(total, "pod"), fate, plural.Some(slices.Sorted(maps.Keys(c)), 3))
}

func losesRequired(request engine.Request, has engine.Holding, delivery engine.Delivery) bool {
	for i, outcome := range delivery.Outcomes {
		if _, had := has.Annotations[outcome.Attribute.AnnotationKey()]; had && !outcome.Visible && request.Asks[i].Required {
			return true
		}
	}
	return false
}

func changesLabel(has engine.Holding, delivery engine.Delivery) bool {
	for key, old := range has.Labels {
		if value, kept := delivery.Labels[key]; !kept || value != old {
			return true
		}
	}
	return false
}
