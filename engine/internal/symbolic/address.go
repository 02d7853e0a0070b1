package symbolic

import (
	"net/netip"
	"strconv"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// An IPv4 address has one spelling, so those within a range are a regular language. Of an IPv6 range, it is known which others have it.

// containsIP follows a test of whether a constant range has an address, or its text.
func (e *Evaluator) containsIP(network, address *Term) (value, bool) {
	cidr, isConstant := network.constant.(apiservercel.CIDR)
	text, isInvalid := address, logic.False
	if args, isParsed := address.calledOn("ip"); isParsed && args[0].isString() {
		text = args[0]
	} else if address.isString() {
		isInvalid = e.isNoAddress(text)
	}
	if !isConstant || !text.isString() || text.constant != nil {
		return failure, false
	}
	prefix := cidr.Masked()
	isWithin := e.graph.And(isInvalid.Not(), e.isInRange(text, prefix))
	return e.threeValued(isWithin, isInvalid), true
}

// isNoAddress is the flag that says where ip() fails.
func (e *Evaluator) isNoAddress(text *Term) logic.Formula { return e.failureOf("ip", text) }

func (e *Evaluator) isInRange(text *Term, prefix netip.Prefix) logic.Formula {
	if prefix.Addr().Is4() {
		return e.matches(text, patternOfRange(prefix))
	}
	isWithin := e.graph.And(e.matches(text, `:`), e.flag("is within "+prefix.String(), text))
	e.noteFact(topic{atom: e.flag("is within "+prefix.String(), text)}, func() logic.Formula {
		// A range is one half of the range that is a bit wider.
		wider, err := prefix.Addr().Prefix(prefix.Bits() - 1)
		if err != nil {
			return logic.True
		}
		return e.graph.Implies(isWithin, e.isInRange(text, wider))
	})
	return isWithin
}

func patternOfRange(prefix netip.Prefix) string {
	var octets []string
	for i, first := range prefix.Addr().As4() {
		free := min(max(8*(i+1)-prefix.Bits(), 0), 8)
		pattern := octet
		if free < 8 {
			var numbers []string
			for n := range 1 << free {
				numbers = append(numbers, strconv.Itoa(int(first)+n))
			}
			pattern = `(?:` + strings.Join(numbers, "|") + `)`
		}
		octets = append(octets, pattern)
	}
	return entirely(strings.Join(octets, `\.`))
}
