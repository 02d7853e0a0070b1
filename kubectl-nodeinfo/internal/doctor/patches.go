package doctor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

const (
	// settleTime is how long the controller is given to finish a change that is under way.
	settleTime = 3 * time.Second
	// mostRereads bounds the pods that are read a second time. With more, no small change is the cause.
	mostRereads = 20
)

// outdatedPod is a bound pod that differs from the policies' answer.
type outdatedPod struct {
	*workload.Workload
	// holdsTooMuch is true if it has text that the answer lacks or replaces.
	holdsTooMuch bool
}

func (p outdatedPod) name() string { return p.Namespace + "/" + p.Name }

// outdatedPods returns a function that decides for every pod, once.
func (d *doctor) outdatedPods(ctx context.Context) func() ([]outdatedPod, error) {
	return sync.OnceValues(func() ([]outdatedPod, error) {
		if d.podsForbidden() {
			return nil, skipError("you may not list pods")
		}
		inputs, err := d.loadDecisionInputs(ctx)
		if err != nil {
			return nil, err
		}
		var outdated []outdatedPod
		for _, w := range d.inv.Workloads() {
			if !w.Exists || w.Static || w.Pod.Spec.NodeName == "" {
				continue
			}
			if delivery := inputs.answer(w); len(w.Drift(delivery)) > 0 {
				tooMuch := hasOtherValues(w.Pod.Annotations, delivery.Annotations) || hasOtherValues(w.Pod.Labels, delivery.Labels)
				outdated = append(outdated, outdatedPod{w, tooMuch})
			}
		}
		return d.thoseThatLast(ctx, outdated)
	})
}

// decisionInputs holds what the controller decides from, as read after the pods were.
// In that order, a change that comes between the two makes a pod look outdated
// only until the controller has updated it, which [doctor.thoseThatLast] sees.
type decisionInputs struct {
	policies          *engine.PolicySet
	namespaces, nodes *input.Inventory
}

// loadDecisionInputs starts with the policies, which are the quickest to list.
func (d *doctor) loadDecisionInputs(ctx context.Context) (*decisionInputs, error) {
	policies, err := d.load(ctx, input.Needs{Policies: input.PoliciesOptional})
	if err != nil {
		return nil, err
	}
	namespaces, err := d.load(ctx, input.Needs{Namespaces: input.All()})
	if err != nil {
		return nil, err
	}
	nodes, err := d.load(ctx, input.Needs{Nodes: input.All()})
	if err != nil {
		return nil, err
	}
	return &decisionInputs{policies: policies.Policies.Set(), namespaces: namespaces, nodes: nodes}, nil
}

// answer is what the controller should give a bound pod.
func (in *decisionInputs) answer(w *workload.Workload) engine.Delivery {
	if !w.Served {
		return engine.Delivery{}
	}
	var node *engine.Node // nil if it is gone
	if found := in.nodes.Node(w.Pod.Spec.NodeName); found != nil {
		node = found.Node
	}
	ns, _, _ := in.namespaces.Assume(w.Namespace)
	return w.Request.Redeliver(in.policies.Decide(ns, node), w.Holding())
}

func hasOtherValues(has, want map[string]string) bool {
	for key, text := range has {
		_, isValue := engine.AttributeOfKey(key)
		if wanted, kept := want[key]; isValue && (!kept || wanted != text) {
			return true
		}
	}
	return false
}

// thoseThatLast leaves out the pods that the controller was just about to update.
func (d *doctor) thoseThatLast(ctx context.Context, pods []outdatedPod) ([]outdatedPod, error) {
	if len(pods) == 0 || len(pods) > mostRereads {
		return pods, nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(settleTime):
	}
	var lasting []outdatedPod
	for _, pod := range pods {
		now, err := get[corev1.Pod](ctx, d, cluster.Query{Resource: podResource, Namespace: pod.Namespace, Name: pod.Name})
		if err != nil {
			return nil, err
		}
		if now != nil && now.UID == pod.Pod.UID && maps.Equal(ownedKeys(now), ownedKeys(pod.Pod)) {
			lasting = append(lasting, pod)
		}
	}
	return lasting, nil
}

// ownedKeys returns the controller's annotations and labels. A tenant's edits of any others must not pass for progress.
func ownedKeys(pod *corev1.Pod) map[string]string {
	owned := map[string]string{}
	for prefix, all := range map[string]map[string]string{"annotation ": pod.Annotations, "label ": pod.Labels} {
		for key, text := range all {
			if engine.IsOwned(key) {
				owned[prefix+key] = text
			}
		}
	}
	return owned
}

// withdrawals looks at the pods themselves, and so does not depend on the controller's own reports.
func (d *doctor) withdrawals(context.Context) (Result, error) {
	outdated, err := d.outdated()
	if err != nil {
		return Result{}, err
	}
	var names []string
	for _, pod := range outdated {
		if pod.holdsTooMuch {
			names = append(names, pod.name())
		}
	}
	if len(names) > 0 {
		return fault("these hold a value that policy no longer gives them: "+plural.Some(names, 3),
			"unless a large change is under way, delete those pods, or mend what the controller's log names: "+d.readLog())
	}
	if d.inv.OnlyNamespace != "" {
		return skipped("no pod in namespace "+d.inv.OnlyNamespace+" holds a value that policy no longer gives it, and you may not list those elsewhere", "")
	}
	return healthy("no pod holds a value that policy no longer gives it")
}

func (d *doctor) patches(ctx context.Context) (Result, error) {
	var names []string
	for _, reason := range []string{"NodeInfoPatchRefused", "NodeInfoPatchFailed", "NodeInfoWithdrawalFailed"} {
		events, err := cluster.List[corev1.Event](ctx, d.inv.Cluster, cluster.Query{
			Resource: cluster.Resource{APIVersion: "v1", Kind: "Event", Plural: "events"}, Fields: "reason=" + reason,
		})
		if err != nil {
			return Result{}, err
		}
		for _, event := range events {
			names = append(names, event.InvolvedObject.Namespace+"/"+event.InvolvedObject.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	// An Event outlasts its fault by an hour. Where the pods can be checked, those that are now right are left out.
	if outdated, err := d.outdated(); err == nil && d.inv.OnlyNamespace == "" {
		isOutdated := map[string]bool{}
		for _, pod := range outdated {
			isOutdated[pod.name()] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !isOutdated[name] })
	}
	if len(names) > 0 {
		return fault("the controller's patches are refused or fail on "+plural.Some(names, 3),
			"exempt its service account from the webhook or policy that its log names, or replace a pod that is too large to update: "+d.readLog())
	}
	return healthy("no pod waits for a patch that was refused or failed")
}
