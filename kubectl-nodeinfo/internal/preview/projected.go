package preview

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/results"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/projected"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// cover returns nil if projections have nothing to do with a workload.
func (p *Previewer) cover(w *workload.Workload, ns *engine.Namespace) (*projected.Cover, error) {
	if p.projector == nil {
		inv := p.Inventory
		nodes, _ := inv.Nodes() // With no nodes, nothing is previewed.
		p.projector = projected.New(inv, &inv.Projections, inv.Policies.Set(), nodes, nil)
	}
	return p.projector.Cover(w, ns)
}

// addProjected adds to a result what projections give the workload on one node.
func (p *Previewer) addProjected(result *Result, cover *projected.Cover, ns *engine.Namespace, node *workload.Node, answer engine.Projected) {
	result.setProjectedKeys(answer.Keys)
	result.Projections = cover.Coverage.Projections
	for _, key := range answer.Keys {
		result.projectedTexts = append(result.projectedTexts, key.String(), key.Text)
	}
	result.Notes = slices.DeleteFunc(result.Notes, func(note string) bool { return note == noteAsksForNothing })
	result.Missed = cover.Missed(answer)
	result.Notes = slices.Concat(cover.Unknowns, result.Notes)
	result.SharedNotes += len(cover.Unknowns)

	w := cover.Workload
	if drift := projected.Drift(answer); w.IsOn(node) && len(drift) > 0 {
		result.Notes = append(result.Notes, "this is the projections' answer; the pod now differs in "+plural.Some(drift, 3))
	}
	if !w.Exists && readsLabelAtStart(w, answer.Keys) {
		result.Notes = append(result.Notes, "an env var reads a projected label, which comes too late for it before Kubernetes 1.35, "+
			"and in a pod that names its node: read an annotation instead")
	}
	if !p.Explain {
		return
	}
	explained := w.Asked()
	for _, outcome := range answer.Outcomes {
		if outcome.IsDisputed || slices.Contains(explained, outcome.Attribute) {
			continue
		}
		explained = append(explained, outcome.Attribute)
		decision := p.decide(ns, node)
		result.Explanations = append(result.Explanations, p.explain(ns, decision, node, decision.Outcome(outcome.Attribute)))
	}
}

// setProjectedKeys adds the labels and annotations among some keys to a result.
func (r *Result) setProjectedKeys(keys []engine.ProjectedKey) {
	labels := projected.Texts(keys, results.InLabels)
	maps.Copy(labels, r.Labels)
	r.Labels, r.Annotations = labels, projected.Texts(keys, results.InAnnotations)
}

func readsLabelAtStart(w *workload.Workload, keys []engine.ProjectedKey) bool {
	readsLabel := func(env corev1.EnvVar) bool {
		if env.ValueFrom == nil || env.ValueFrom.FieldRef == nil {
			return false
		}
		return slices.ContainsFunc(keys, func(key engine.ProjectedKey) bool {
			return key.Part == results.InLabels && env.ValueFrom.FieldRef.FieldPath == "metadata.labels['"+key.Key+"']"
		})
	}
	hasSuchEnv := func(c corev1.Container) bool { return slices.ContainsFunc(c.Env, readsLabel) }
	return slices.ContainsFunc(w.Pod.Spec.InitContainers, hasSuchEnv) || slices.ContainsFunc(w.Pod.Spec.Containers, hasSuchEnv)
}

// projectionNotes has a note for every result if the cluster's projections could not be read, or a snapshot may hide what one matches.
func (p *Previewer) projectionNotes() []string {
	if caveat := cmp.Or(p.Inventory.Projections.Caveat(), p.Inventory.ProjectionMaskingCaveat()); caveat != "" {
		return []string{caveat}
	}
	return nil
}

// Given is what a workload's pods have on one node.
type Given struct {
	// Outcomes answers its own request.
	Outcomes []engine.Outcome
	// Labels has those of its own request, and the projected ones. Annotations has only projected ones.
	Labels, Annotations map[string]string
	Containers          []workload.Container
}

// OnNode returns what w is given on one node, and what its containers read when they next start.
// If earlier is not nil, the pod was placed while its node was like that one.
func (p *Previewer) OnNode(w *workload.Workload, ns *engine.Namespace, node, earlier *workload.Node) (Given, error) {
	placedOn := cmp.Or(earlier, node)
	_, delivery := deliver(w, p.decide(ns, placedOn), placedOn)
	if earlier != nil && w.Served {
		delivery = w.Request.Redeliver(p.decide(ns, node), engine.PodState{Annotations: delivery.Annotations, Labels: delivery.Labels})
	}
	cover, err := p.cover(w, ns)
	var keys []engine.ProjectedKey
	if cover != nil {
		w, keys = cover.Workload, cover.On(node, delivery).Keys
	}
	result := Result{Labels: delivery.Labels}
	result.setProjectedKeys(keys)
	containers := w.Containers(delivery.Annotations, keys...)
	return Given{Outcomes: delivery.Outcomes, Labels: result.Labels, Annotations: result.Annotations, Containers: containers}, err
}
