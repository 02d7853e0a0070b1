package expr

import (
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
)

// Unbounded stands for a length or a cost that has no limit. No price divides it to below the cost limit.
const Unbounded = 1 << 30

// plus and times stop at [Unbounded].
func plus(a, b int) int { return int(min(int64(a)+int64(b), Unbounded)) }

func times(a, b int) int { return int(min(int64(a)*int64(b), Unbounded)) }

// LongestKey returns the most runes that the API server accepts in a key of a source. A namespace's
// labels and annotations have the limits of a node's.
func LongestKey(source string) int {
	const qualifiedName = validation.DNS1123SubdomainMaxLength + len("/") + content.LabelValueMaxLength
	switch source {
	case attribute.SourceLabel, attribute.SourceAnnotation, attribute.SourceTaint, attribute.SourceInfo, attribute.SourceSpec:
		return qualifiedName
	default:
		return Unbounded
	}
}

// LongestText returns the most runes that a rule can find in the text under such a key.
func LongestText(source string) int {
	const taintEffects = 3
	switch source {
	case attribute.SourceLabel:
		return content.LabelValueMaxLength
	case attribute.SourceTaint:
		return taintEffects * (content.LabelValueMaxLength + len(":PreferNoSchedule,"))
	case attribute.SourceAnnotation:
		return apivalidation.TotalAnnotationSizeLimitB
	default:
		return Unbounded
	}
}

// extent bounds the size of what a part of an expression can give. An optional has the extent of
// its content, and whatever has no size has the zero extent.
type extent struct {
	// runes bounds a text, and items the length of a list or a map.
	runes, items int
	// key bounds each key of a map, and item each of its values or a list's elements. Either may be nil.
	key, item *extent
	// reading bounds [costOfReading].
	reading int

	// isMap is true only if it is sure to be a map, and mayBeNodeMap false only if it is sure to be no map of the node.
	isMap, mayBeNodeMap bool
	// variable is set if it is sure to be ns, node or attr. With field, it is a map of that variable.
	variable, field string
}

var (
	sizeless = &extent{}
	// anything is the extent of a value of which nothing is known.
	anything = func() *extent {
		x := &extent{runes: Unbounded, items: Unbounded, reading: Unbounded, mayBeNodeMap: true}
		x.key, x.item = x, x
		return x
	}()
)

func textExtent(runes int) *extent { return &extent{runes: runes, reading: runes / runesPerUnit} }

func listExtent(items int, item *extent) *extent {
	return &extent{items: items, item: item, reading: times(items, plus(1, orSizeless(item).reading))}
}

// piecesExtent bounds a list of texts that are cut out of one.
func piecesExtent(runes int) *extent {
	items := plus(runes, 1)
	return &extent{items: items, item: textExtent(runes), reading: plus(items, CostOfText(runes))}
}

func mapExtent(items int, key, item *extent) *extent {
	perItem := plus(2, plus(orSizeless(key).reading, orSizeless(item).reading))
	return &extent{items: items, key: key, item: item, reading: times(items, perItem), isMap: true}
}

func orSizeless(x *extent) *extent {
	if x == nil {
		return sizeless
	}
	return x
}

// either bounds a value that one of two extents bounds. Either may be nil.
func either(a, b *extent) *extent {
	isUnknown := func(x *extent) bool { return x == anything || x.variable != "" && x.field == "" }
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case isUnknown(a) || isUnknown(b):
		return anything
	}
	return &extent{
		runes:        max(a.runes, b.runes),
		items:        max(a.items, b.items),
		key:          asKey(either(a.key, b.key)),
		item:         either(a.item, b.item),
		reading:      max(a.reading, b.reading),
		isMap:        a.isMap && b.isMap,
		mayBeNodeMap: a.mayBeNodeMap || b.mayBeNodeMap,
	}
}

// asKey does not follow a key that is itself a list or a map, so that an extent is a chain and never a tree.
func asKey(key *extent) *extent {
	if key != nil && key.item != nil {
		return anything
	}
	return key
}

// joined bounds a + b, and an accumulator a to which b is added.
func joined(a, b *extent) *extent {
	sum := *either(a, b)
	sum.runes, sum.items = plus(a.runes, b.runes), plus(a.items, b.items)
	sum.reading = max(plus(a.reading, b.reading), sum.runes/runesPerUnit)
	sum.variable, sum.field = "", ""
	return &sum
}

// repeated bounds a list or a map that is joined from so many of x. Other accumulators have no size.
func repeated(x *extent, count int) *extent {
	all := *x
	all.items, all.reading = times(x.items, count), times(x.reading, count)
	return &all
}
