package input

import (
	"maps"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
)

// KeyMasked is the annotation in which a snapshot lists what it masked on a
// node. It is no attribute of that node.
const KeyMasked = "snapshot." + engine.Group + "/masked"

func (inv *Inventory) noteMasked(names string) {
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
	set, masked := inv.Policies.Set(), slices.Collect(maps.Keys(inv.Masked))
	readers := slices.DeleteFunc(set.Rules(), func(rule engine.RuleRef) bool {
		reads := set.Reads(rule)
		return !reads.NodeName && !slices.ContainsFunc(masked, func(a engine.Attribute) bool { return reads.AttrValue || reads.Covers(a) })
	})
	if len(readers) == 0 {
		return ""
	}
	return plural.Some(RuleNames(readers), 5) + " may read what the snapshot has masked, and so decide otherwise in the cluster"
}
