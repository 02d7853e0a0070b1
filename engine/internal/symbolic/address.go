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
	if !isConstant {
		return failure, false
	}
	return e.testParsed("ip", address, func(text *Term) logic.Formula { return e.isInRange(text, cidr.Masked()) })
}

// containsRange follows a test of whether a constant IPv4 range has all of another, or of its text.
func (e *Evaluator) containsRange(network, other *Term) (value, bool) {
	cidr, isConstant := network.constant.(apiservercel.CIDR)
	if !isConstant || !cidr.Addr().Is4() {
		return failure, false
	}
	pattern := entirely(patternOfRange(cidr.Masked()), `/`, anyNumber(cidr.Bits(), cidr.Addr().BitLen()))
	return e.testParsed("cidr", other, func(text *Term) logic.Formula { return e.matches(text, pattern) })
}

// testParsed follows a test of an operand that is either a call of a parser on some text, or a text that the test parses itself.
// Only in the second case is it the test that fails on an invalid text.
func (e *Evaluator) testParsed(parser string, operand *Term, holds func(text *Term) logic.Formula) (value, bool) {
	text, isInvalid := operand, logic.False
	if args, isParsed := operand.calledOn(parser); isParsed {
		text = args[0]
	} else if operand.isString() {
		isInvalid = e.failureOf(parser, text)
	}
	if !text.isString() || text.constant != nil {
		return failure, false
	}
	return e.threeValued(e.graph.And(isInvalid.Not(), holds(text)), isInvalid), true
}

func (e *Evaluator) isInRange(text *Term, prefix netip.Prefix) logic.Formula {
	if prefix.Addr().Is4() {
		return e.matches(text, entirely(patternOfRange(prefix)))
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
			pattern = anyNumber(int(first), int(first)+1<<free-1)
		}
		octets = append(octets, pattern)
	}
	return strings.Join(octets, `\.`)
}

func anyNumber(least, most int) string {
	var numbers []string
	for n := least; n <= most; n++ {
		numbers = append(numbers, strconv.Itoa(n))
	}
	return `(?:` + strings.Join(numbers, "|") + `)`
}
