package delivery

import (
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/pods"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// DeliverProjected works out the projected keys that a pod should have on a node.
func DeliverProjected(in results.Projecting, rules Rules) results.Projected {
	p := &projector{
		Projecting: in,
		judge:      judge{Rules: rules, own: in.Own.Outcomes, isFinished: in.Subject.Finished},
		room:       roomForProjections(in),
		result:     results.Projected{AnnotationEdits: map[string]*string{}, LabelEdits: map[string]*string{}},
	}
	wants, keys := in.Coverage.Wants, in.Subject.Keys
	if in.Extent == results.OnlyWithdrawals {
		wants = nil
	}
	// Both lists are sorted by target.
	for len(wants) > 0 || len(keys) > 0 {
		switch {
		case len(wants) == 0 || len(keys) > 0 && keys[0].Compare(wants[0].Target) < 0:
			p.answerUnwanted(keys[0])
			keys = keys[1:]
		case len(keys) > 0 && keys[0].Target == wants[0].Target:
			p.answerWant(wants[0], keys[0])
			wants, keys = wants[1:], keys[1:]
		default:
			p.answerWant(wants[0], results.ProjectedKey{})
			wants = wants[1:]
		}
	}
	p.writeRecord()
	return p.result
}

// roomForProjections is how many bytes of annotations the pod's own request leaves, up to the limit on one pod's text.
func roomForProjections(in results.Projecting) int {
	room := in.Subject.Room
	for _, outcome := range in.Own.Outcomes {
		if outcome.Visible {
			room -= len(outcome.Attribute.AnnotationKey()) + len(outcome.Value)
		}
	}
	return min(room, maxTextPerPod) - pods.RecordOverhead
}

// projector builds the result, one target at a time, in order.
type projector struct {
	results.Projecting
	judge judge
	// room is how many bytes are left.
	room int
	// staysCopy is true once a label of a copy has been left for when its owner is known.
	staysCopy bool
	result    results.Projected
}

// answerWant settles a target that projections ask for. The pod has it as in old, which is zero if it has none.
func (p *projector) answerWant(want results.Want, old results.ProjectedKey) {
	outcome := results.ProjectedOutcome{Want: want, Miss: p.obstacle(want, old)}
	if outcome.Miss == "" {
		outcome.Outcome = p.judge.outcome(want.Attribute, old)
		outcome.Miss = p.give(want, outcome.Outcome, old)
	}
	p.result.Outcomes = append(p.result.Outcomes, outcome)

	// While the rules change, a key that is to have another attribute keeps the one that it has.
	waitsForRules := p.judge.Earlier != nil && old.Attribute != want.Attribute
	switch {
	case outcome.Miss == "" || old == results.ProjectedKey{}:
	case outcome.Outcome.Attribute == "":
		p.answerUnwanted(old)
	case waitsForRules:
		p.change(old, p.kept(old))
	default:
		p.change(old, results.ProjectedKey{})
	}
}

// obstacle returns the miss that a want has on any node, or "".
func (p *projector) obstacle(want results.Want, old results.ProjectedKey) results.Miss {
	_, isOwnLabel := p.Subject.Labels[want.Key]
	_, isOwnAnnotation := p.Subject.Annotations[want.Key]
	isLabel := want.Part == results.InLabels
	switch {
	case want.IsDisputed:
		return results.MissDisputed
	case isLabel && (isOwnLabel || p.isOwnersLabel(old)), want.Part == results.InAnnotations && isOwnAnnotation:
		return results.MissOwn
	case isLabel && slices.Contains(p.Owner.Keys, want.Key):
		return results.MissOwnerSelects
	case want.Part == results.InEnv && !slices.Contains(p.Subject.Env, want.Key):
		return results.MissNoEnvVar
	}
	return ""
}

// give sets a target to an outcome's text, or else returns why it cannot.
func (p *projector) give(want results.Want, outcome results.Outcome, old results.ProjectedKey) results.Miss {
	key := results.ProjectedKey{Target: want.Target, Attribute: want.Attribute, Text: outcome.Value, IsSet: true}
	switch {
	case !outcome.Visible:
		return results.MissWithheld
	case want.Part == results.InLabels && !isValidLabel(want.Key, key.Text):
		return results.MissNotALabel
	case !p.hasRoomFor(key):
		return results.MissNoRoom
	case p.waitsForOwner(old, key):
		p.result.NeedsOwner = true
		return results.MissOwnerUnread
	}
	p.change(old, key)
	return ""
}

// answerUnwanted settles a key that the pod has, and that no projection gives it.
func (p *projector) answerUnwanted(old results.ProjectedKey) {
	if p.Extent == results.KeepUnwanted || p.Extent == results.OnlyWithdrawals {
		p.change(old, p.kept(old))
	} else {
		p.change(old, results.ProjectedKey{})
	}
}

// kept returns a key as it is, or else the zero value if it is withdrawn or has to make way.
func (p *projector) kept(old results.ProjectedKey) results.ProjectedKey {
	if p.judge.withdraws(old) || !p.hasRoomFor(old) {
		return results.ProjectedKey{}
	}
	return old
}

// change replaces one version of a key with another. Either may be zero.
//
// A label that the owner selects on, or may, is left as it is, since the pod could drop out of the selection.
// Only a withdrawal goes ahead of that.
func (p *projector) change(old, next results.ProjectedKey) {
	switch {
	case p.isOwnersLabel(old):
		return // It leaves the record, and stays on the pod.
	case p.waitsForOwner(old, next) && p.Subject.IsCopy:
		next, p.staysCopy, p.result.NeedsOwner = old, true, true
	case p.waitsForOwner(old, next), old.Part == results.InLabels && old.IsSet && slices.Contains(p.Owner.Keys, old.Key):
		next = p.kept(old)
		p.result.NeedsOwner = p.result.NeedsOwner || next.IsSet && !p.Owner.IsKnown
	case p.Extent == results.AtBinding && old.IsSet && !next.IsSet:
		next = old
		next.Text = ""
	}

	if next != (results.ProjectedKey{}) {
		p.result.Keys = append(p.result.Keys, next)
		p.room -= sizeOf(next)
	}
	switch {
	case next.IsSet && (!old.IsSet || old.Text != next.Text):
		p.editsOf(next.Target)[pods.MetadataKey(next.Target)] = &next.Text
	case old.IsSet && !next.IsSet:
		p.editsOf(old.Target)[pods.MetadataKey(old.Target)] = nil
	}
}

// isOwnersLabel reports whether a label that a copied record lists may come from the owner's template.
func (p *projector) isOwnersLabel(old results.ProjectedKey) bool {
	isCopiedLabel := p.Subject.IsCopy && old.Part == results.InLabels && old.IsSet
	return isCopiedLabel && (p.Owner.IsOfCustomKind || slices.Contains(p.Owner.Keys, old.Key))
}

// waitsForOwner reports whether going from one version of a key to another takes knowing the owner's selector, which is not known.
func (p *projector) waitsForOwner(old, next results.ProjectedKey) bool {
	isLabel := old.Part == results.InLabels || next.Part == results.InLabels
	changesPod := old.IsSet != next.IsSet || old.Text != next.Text
	return isLabel && !p.Owner.IsKnown && (changesPod || p.Subject.IsCopy && old.IsSet)
}

func (p *projector) hasRoomFor(key results.ProjectedKey) bool {
	return len(p.result.Keys) < pods.MaxProjectedKeys && sizeOf(key) <= p.room
}

// sizeOf counts the bytes that a key takes among the annotations, with its entry in the record.
func sizeOf(key results.ProjectedKey) int {
	size := len(pods.RecordEntry(key)) + len(",")
	if key.Part != results.InLabels {
		size += len(pods.MetadataKey(key.Target)) + len(key.Text)
	}
	return size
}

func (p *projector) editsOf(t results.Target) map[string]*string {
	if t.Part == results.InLabels {
		return p.result.LabelEdits
	}
	return p.result.AnnotationEdits
}

func (p *projector) writeRecord() {
	uid := p.Subject.UID
	if p.staysCopy {
		uid = ""
	}
	record := pods.WriteRecord(p.result.Keys, uid)
	isClaimed := p.Subject.IsCopy && !p.staysCopy
	switch {
	case record == pods.WriteRecord(p.Subject.Keys, uid) && !isClaimed:
	case record == "" && p.Extent != results.AtBinding:
		p.result.AnnotationEdits[pods.KeyProjected] = nil
	default:
		p.result.AnnotationEdits[pods.KeyProjected] = &record
	}
}
