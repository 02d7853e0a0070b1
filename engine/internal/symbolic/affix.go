package symbolic

import (
	"fmt"

	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// A test for a joined string says something of the same test for its unknown parts, whatever characters those have. So
// name == team + '-dev' is tied to name.startsWith(team), and key.endsWith('-' + name) to key.endsWith(name). Each fact is about the
// test for the part. A question without that test has no use for it, and would only have more that an example must meet.

// noteEnds takes a flag which says that a string equals another, which may be joined.
func (e *Evaluator) noteEnds(isSame logic.Formula, whole, joined *Term) {
	if joined.kind != kindJoined {
		return
	}
	if first := joined.args[0]; first.kind != kindConstant {
		hasFirst := e.flag("startsWith", whole, first)
		e.noteNamedFact(topic{atom: hasFirst}, fmt.Sprint("is ", joined.id), func() logic.Formula {
			rest := e.opaque(restOperation, types.StringType, whole, first)
			return e.graph.Same(isSame, e.graph.And(hasFirst, e.SameText(rest, e.join(joined.args[1:]...))))
		})
	}
	e.noteUnknownParts(isSame, "endsWith", whole, joined)
	e.noteUnknownParts(isSame, "contains", whole, joined)
}

// noteUnknownParts takes a flag which implies that a string ends with another, or contains it, as the function says.
func (e *Evaluator) noteUnknownParts(hasAll logic.Formula, function string, whole, joined *Term) {
	if joined.kind != kindJoined {
		return
	}
	for i, part := range joined.args {
		if part.kind != kindConstant && (function == "contains" || i == len(joined.args)-1) {
			hasPart := e.flag(function, whole, part)
			e.noteNamedFact(topic{atom: hasPart}, fmt.Sprint("from ", hasAll), func() logic.Formula { return e.graph.Implies(hasAll, hasPart) })
		}
	}
}
