package input

import (
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
)

// KeyMasked is the annotation in which a snapshot lists what it masked on a
// node. It is not an attribute of that node.
const KeyMasked = "snapshot." + engine.Group + "/masked"

// addMasked takes the value of a node's [KeyMasked].
func (inv *Inventory) addMasked(names string) {
	if inv.Masked == nil {
		inv.Masked = map[engine.Attribute]bool{}
	}
	for name := range strings.FieldsSeq(names) {
		inv.Masked[engine.Attribute(name)] = true
	}
}

// MaskingCaveat names the rules that read what a snapshot has masked. It is
// empty if there are none, or there is no snapshot.
func (inv *Inventory) MaskingCaveat() string {
	if inv.Masked == nil {
		return ""
	}
	set := inv.Policies.Set()
	var affected []engine.RuleRef
	for _, rule := range set.Rules() {
		if inv.mayReadMasked(set, rule) {
			affected = append(affected, rule)
		}
	}
	if len(affected) == 0 {
		return ""
	}
	const maxNames = 5
	return plural.Some(RuleNames(affected), maxNames) +
		" may read what the snapshot has masked, and so decide otherwise in the cluster"
}

func (inv *Inventory) mayReadMasked(set *engine.PolicySet, rule engine.RuleRef) bool {
	reads := set.Reads(rule)
	if reads.NodeName { // a snapshot renames every node
		return true
	}
	for attribute := range inv.Masked {
		if reads.AttrValue || reads.Covers(attribute) {
			return true
		}
	}
	return false
}
