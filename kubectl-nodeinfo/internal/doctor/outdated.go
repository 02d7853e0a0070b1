package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/load"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/projected"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

const (
	// patchTime is how long the controller is given to update the pods, once the rules have settled.
	patchTime = 3 * time.Second
	// pollInterval is the time between two reads of a pod that is waited for.
	pollInterval = time.Second
)

// comparison is how the cluster's pods compared with the policies' answer at one time.
type comparison struct {
	// inv has the pods.
	inv      *inventory.Inventory
	rules    rulesVersion
	outdated []outdatedPod
	// trusted names the pods for which a pin had to be taken on trust.
	trusted []string
}

// outdatedPod is a bound pod that differs from the policies' answer.
type outdatedPod struct {
	*workload.Workload
	// hasWithdrawnValue is true if the pod has a value that the answer lacks or replaces.
	hasWithdrawnValue bool
	// differsInProjectedKeys is true if it differs in those, whatever else it does.
	differsInProjectedKeys bool
	// isOverdue is true if the controller has had the time to update it.
	isOverdue bool
}

// rulesVersion has the digests of the policies and of the baseline. It changes when the settle time starts again.
type rulesVersion struct{ policies, baseline string }

func versionOf(policies *inventory.Policies) rulesVersion {
	version := rulesVersion{policies: policies.Set().Digest()}
	if approved := policies.Baseline.Approved; approved != nil {
		version.baseline = approved.Set().Digest()
	}
	return version
}

// compareTwice compares the pods with the policies' answer. If some differ, it gives the controller
// its time, and compares again. A pod is overdue if neither it nor the rules changed in between.
func (d *doctor) compareTwice(ctx context.Context) (*comparison, error) {
	if d.podsForbidden() {
		return nil, skipError("you may not list pods")
	}
	first, err := d.compare(ctx, d.inv)
	if err != nil || len(first.outdated) == 0 {
		return first, err
	}
	if err := d.awaitUpdates(ctx, first.outdated); err != nil {
		return nil, err
	}
	inv, err := Load(ctx, d.config)
	if err != nil {
		return nil, err
	}
	second, err := d.compare(ctx, inv)
	if err != nil {
		return nil, err
	}

	earlier := map[string]*corev1.Pod{}
	for _, pod := range first.outdated {
		earlier[podName(pod.Workload)] = pod.Pod
	}
	for i, pod := range second.outdated {
		second.outdated[i].isOverdue = second.rules == first.rules && isUnchanged(pod.Pod, earlier[podName(pod.Workload)])
	}
	return second, nil
}

// compare decides for every bound pod of an inventory.
func (d *doctor) compare(ctx context.Context, inv *inventory.Inventory) (*comparison, error) {
	inputs, err := d.loadDecisionInputs(ctx)
	if err != nil {
		return nil, err
	}
	result := &comparison{inv: inv, rules: versionOf(inputs.policies)}
	nodes, _ := inputs.nodes.Nodes() // With no nodes, every pod's is gone.
	// The inventory has the projections and the pods' owners, and gets the namespaces for this.
	inv.Objects.Namespaces = inputs.namespaces.Objects.Namespaces
	inputs.projector = projected.New(inv, &inv.Projections, inputs.policies.Set(), nodes, nil)
	for _, w := range inv.AllWorkloads() {
		if !w.Exists || w.Static || w.Pod.Spec.NodeName == "" {
			continue
		}
		delivery := inputs.answer(w)
		if len(w.TrustedPins(delivery)) > 0 {
			result.trusted = append(result.trusted, podName(w))
		}
		pod := outdatedPod{Workload: w}
		pod.differsInProjectedKeys, pod.hasWithdrawnValue = inputs.compareProjected(w, delivery)
		if len(w.Drift(delivery)) == 0 && !pod.differsInProjectedKeys {
			continue
		}
		if hasOtherValues(w.Pod.Annotations, delivery.Annotations) || hasOtherValues(w.Pod.Labels, delivery.Labels) {
			pod.hasWithdrawnValue = true
		}
		result.outdated = append(result.outdated, pod)
	}
	return result, nil
}

// decisionInputs holds what the controller decides from, as read after the pods were.
// In that order, a change that comes between the two makes a pod look outdated
// only until the controller has updated it, which [doctor.compareTwice] sees.
type decisionInputs struct {
	policies          *inventory.Policies
	namespaces, nodes *inventory.Inventory
	// assumed has the namespaces that have been looked up.
	assumed   map[string]*engine.Namespace
	projector *projected.Projector
}

// loadDecisionInputs starts with the policies, which are the quickest to list.
func (d *doctor) loadDecisionInputs(ctx context.Context) (*decisionInputs, error) {
	policies, err := d.loadPolicies(ctx)
	if err != nil {
		return nil, err
	}
	namespaces, err := d.load(ctx, load.Needs{Namespaces: load.All()})
	if err != nil {
		return nil, err
	}
	nodes, err := d.load(ctx, load.Needs{Nodes: load.All()})
	if err != nil {
		return nil, err
	}
	return &decisionInputs{policies: policies, namespaces: namespaces, nodes: nodes, assumed: map[string]*engine.Namespace{}}, nil
}

// answer returns what the controller should give a bound pod.
func (in *decisionInputs) answer(w *workload.Workload) engine.Delivery {
	if !w.Served || !w.Request.Active {
		return engine.Delivery{}
	}
	var node *engine.Node // It stays nil if the node is gone.
	if found := in.nodes.Node(w.Pod.Spec.NodeName); found != nil {
		node = found.Node
	}
	return w.Redeliver(in.policies.Set().Decide(in.namespace(w.Namespace), node))
}

func (in *decisionInputs) namespace(name string) *engine.Namespace {
	if in.assumed[name] == nil {
		in.assumed[name], _, _ = in.namespaces.AssumeNamespace(name)
	}
	return in.assumed[name]
}

// compareProjected reports whether a bound pod's projected keys differ from what they should be, and whether policy has withdrawn one.
func (in *decisionInputs) compareProjected(w *workload.Workload, own engine.Delivery) (differs, isWithdrawn bool) {
	cover, _ := in.projector.Cover(w, in.namespace(w.Namespace)) // A namespace that is gone takes its pods with it.
	if cover == nil {
		return false, false
	}
	node := in.nodes.Node(w.Pod.Spec.NodeName)
	differs = len(projected.Drift(cover.On(node, own))) > 0
	cover.Extent = results.OnlyWithdrawals
	return differs, differs && len(projected.Drift(cover.On(node, own))) > 0
}

// hasOtherValues reports whether a pod's annotations or labels have an attribute's text that the wanted ones lack or replace.
func hasOtherValues(actual, wanted map[string]string) bool {
	for key, text := range actual {
		if _, isAttribute := engine.AttributeOfKey(key); !isAttribute {
			continue
		}
		if wantedText, ok := wanted[key]; !ok || wantedText != text {
			return true
		}
	}
	return false
}

// awaitUpdates returns once the controller has updated each of the pods, or has had the time to.
func (d *doctor) awaitUpdates(ctx context.Context, pods []outdatedPod) error {
	deadline := time.Now().Add(d.inv.Installation.SettleTime + patchTime)
	for len(pods) > 0 && time.Now().Before(deadline) {
		query := cluster.Query{Resource: podResource, Namespace: pods[0].Namespace, Name: pods[0].Name}
		current, err := get[corev1.Pod](ctx, d.config.Cluster, query)
		if err != nil {
			return err
		}
		if !isUnchanged(current, pods[0].Pod) {
			pods = pods[1:]
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// isUnchanged reports whether two versions of a pod, which may be nil, agree on the annotations and
// labels that the controller sets. A tenant's edits of any others must not pass for progress.
func isUnchanged(a, b *corev1.Pod) bool {
	return a != nil && b != nil && a.UID == b.UID &&
		slices.Equal(engine.ReadSubject(a, engine.Request{}).Keys, engine.ReadSubject(b, engine.Request{}).Keys) &&
		maps.Equal(ownedKeys(a.Annotations), ownedKeys(b.Annotations)) && maps.Equal(ownedKeys(a.Labels), ownedKeys(b.Labels))
}

func ownedKeys(all map[string]string) map[string]string {
	owned := map[string]string{}
	for key, text := range all {
		if engine.IsOwned(key) {
			owned[key] = text
		}
	}
	return owned
}
