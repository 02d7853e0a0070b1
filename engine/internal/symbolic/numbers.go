package symbolic

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// This file says what a bound on a number means for the text, the list or the other number that it was made from.

// failureOf returns the flag that says where a function fails on some terms, with what is known of the texts that a parser takes.
func (e *Evaluator) failureOf(function string, args ...*Term) logic.Formula {
	fails := e.flag(function+" fails", args...)
	syntax, isKnown := syntaxOf[function]
	if isKnown && len(args) == 1 && args[0].isString() {
		e.noteFact(topic{atom: fails}, func() logic.Formula {
			mayPass, mustPass := e.matches(args[0], entirely(syntax.atMost)), e.matches(args[0], entirely(syntax.atLeast))
			if syntax.isShort {
				mayPass = e.graph.And(mayPass, e.isHuge(args[0]).Not())
			}
			return e.graph.And(e.graph.Implies(fails.Not(), mayPass), e.graph.Implies(mustPass, fails.Not()))
		})
	}
	return fails
}

const dottedQuad = octet + `(?:\.` + octet + `){3}`

// syntaxOf has, for a parser, a pattern for some of the texts that it takes, and one for all of them and more.
var syntaxOf = map[string]struct {
	atLeast, atMost string
	// isShort is true if it takes no huge text.
	isShort bool
}{
	"int":      {atLeast: `[+-]?0*[0-9]{1,18}`, atMost: `[+-]?[0-9]+`},
	"ip":       {atLeast: dottedQuad, atMost: dottedQuad + `|[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*`, isShort: true},
	"cidr":     {atLeast: dottedQuad + `/(?:[12]?[0-9]|3[0-2])`, atMost: `(?:` + dottedQuad + `|[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*)/[0-9]+`, isShort: true},
	"quantity": {atLeast: `[0-9]{1,18}(?:[KMGTPE]i|[mkMGTPE])?`, atMost: anyText, isShort: true},
}

// meaningOf returns a fact about a flag which says that a term is within a bound.
func (e *Evaluator) meaningOf(isWithin logic.Formula, b bound) logic.Formula {
	if args, isFloat := b.term.calledOn("asApproximateFloat"); isFloat {
		return e.meaningForQuantity(isWithin, args[0], float64(b.limit.constant.(types.Double)))
	}
	if version, isVersion := b.limit.constant.(apiservercel.Semver); isVersion {
		return e.meaningForVersion(isWithin, b.term, version)
	}
	limit, isInt := b.limit.constant.(types.Int)
	const largest = 1 << 50 // Nothing that is worked out from such a limit overflows.
	if !isInt || limit > largest || limit < -largest || b.term.kind != kindOpaque {
		return logic.True
	}
	function, _, _ := strings.Cut(b.term.name, " ")
	args, isCall := b.term.calledOn(function)
	if !isCall {
		return logic.True
	}
	if function == "size" && args[0].isString() {
		return e.graph.Or(isWithin, e.matches(args[0], `\A`+runes(longestRepeat)))
	}
	if text, isBytes := args[0].calledOn("bytes"); isBytes && function == "size" && text[0].isString() {
		hasFewRunes, _ := e.compare(e.opaque("size", types.IntType, text[0]), b.limit)
		return e.graph.Implies(isWithin, hasFewRunes.isAtMost)
	}
	same, isKnown := e.sameAsBound(function, args, int64(limit))
	if !isKnown {
		return logic.True
	}
	fails := logic.False
	if !e.neverFails(function, args) {
		fails = e.failureOf(function, args...)
	}
	return e.graph.Or(fails, e.graph.Same(isWithin, same))
}

// sameAsBound says where the result of a function is at most a limit, provided that the function does not fail.
func (e *Evaluator) sameAsBound(function string, args []*Term, limit int64) (logic.Formula, bool) {
	atMost := func(t *Term, limit ref.Val, name string) (logic.Formula, bool) {
		o, isExact := e.compare(t, e.termOf(limit, name))
		return o.isAtMost, isExact
	}
	operand, isConstant := args[len(args)-1].constant.(types.Int)
	isConstant = isConstant && len(args) == 2 && 0 < operand && operand <= 1<<40
	switch {
	case function == "int" && args[0].isString():
		return e.spellsAtMost(args[0], limit), true
	case function == "asInteger":
		return atMost(args[0], quantityOf(strconv.FormatInt(limit, 10)), fmt.Sprint("quantity ", limit))
	case function == operators.Add && isConstant:
		return atMost(args[0], types.Int(limit)-operand, "")
	case function == operators.Subtract && isConstant:
		return atMost(args[0], types.Int(limit)+operand, "")
	case function == operators.Multiply && isConstant && limit >= 0:
		return atMost(args[0], types.Int(limit)/operand, "")
	case function == operators.Divide && isConstant && 0 <= limit && limit < 1<<20:
		return atMost(args[0], types.Int(limit+1)*operand-1, "")
	}
	return logic.False, false
}

func quantityOf(text string) ref.Val {
	quantity, _ := expr.Call("quantity", "", []ref.Val{types.String(text)})
	return quantity
}

// meaningForQuantity says on which side of a limit the float of a quantity is, unless the quantity is next to the limit.
func (e *Evaluator) meaningForQuantity(isWithin logic.Formula, quantity *Term, limit float64) logic.Formula {
	const margin = 1e-9
	if limit < 1 || limit > 1e17 {
		return logic.True
	}
	orderOf := func(number float64) order {
		text := strconv.FormatFloat(number, 'f', 0, 64)
		o, _ := e.compare(quantity, e.termOf(quantityOf(text), "quantity "+text))
		return o
	}
	below, above := orderOf(math.Floor(limit*(1-margin))), orderOf(math.Ceil(limit*(1+margin)))
	float := e.opaque("asApproximateFloat", types.DoubleType, quantity)
	isNumber := e.isNaN(float).Not()
	return e.graph.And(
		e.graph.Implies(e.graph.And(below.isAtMost, isNumber), isWithin),
		e.graph.Implies(above.isLess.Not(), e.graph.And(isNumber, isWithin.Not())))
}

// meaningForVersion says what the side of a limit that a version is on means for its major and minor numbers.
func (e *Evaluator) meaningForVersion(isWithin logic.Formula, version *Term, limit apiservercel.Semver) logic.Formula {
	orderOf := func(part string, number uint64) order {
		o, _ := e.compare(e.opaque(part, types.IntType, version), e.termOf(types.Int(number), ""))
		return o
	}
	if max(limit.Major, limit.Minor) > math.MaxInt32 {
		return logic.True
	}
	major, minor := orderOf("major", limit.Major), orderOf("minor", limit.Minor)
	// A number past the largest int is given as a negative one.
	isEarlier := e.graph.Or(e.graph.And(major.isLess, orderOf("major", 0).isLess.Not()), e.graph.And(e.isLevel(major), minor.isLess, orderOf("minor", 0).isLess.Not()))
	isLater := e.graph.Or(major.isAtMost.Not(), e.graph.And(e.isLevel(major), minor.isAtMost.Not()))
	return e.graph.And(e.graph.Implies(isEarlier, isWithin), e.graph.Implies(isLater, isWithin.Not()))
}

func (e *Evaluator) isNaN(float *Term) logic.Formula { return e.flag("is not a number", float) }

// spellsAtMost says where a text that int() takes is a number up to a limit.
func (e *Evaluator) spellsAtMost(text *Term, limit int64) logic.Formula {
	if limit >= 0 {
		return e.matches(text, `\A-|`+entirely(`\+?`, digitsUpTo(limit)))
	}
	return e.graph.And(e.matches(text, `\A-`), e.matches(text, entirely(`-`, digitsUpTo(-limit-1))).Not())
}

// digitsUpTo returns a pattern for the numbers from 0 to a limit, with any zeros before them.
func digitsUpTo(limit int64) string {
	digits := strconv.FormatInt(limit, 10)
	ways := []string{digits, fmt.Sprintf(`[0-9]{0,%d}`, len(digits)-1)}
	for i, digit := range digits {
		if digit > '0' {
			ways = append(ways, fmt.Sprintf(`%s[0-%c][0-9]{%d}`, digits[:i], digit-1, len(digits)-i-1))
		}
	}
	return `0*(?:` + strings.Join(ways, "|") + `)`
}

// hasAtMostParts follows a limit on the size of what split gives.
func (e *Evaluator) hasAtMostParts(list *Term, limit types.Int) (logic.Formula, bool) {
	s, isSplit := splittingOf(list)
	separator, isLong := longSeparatorOf(list)
	switch {
	case isLong && limit <= farthestCut:
		return e.matches(list.args[0], `\A`+afterSeparators(separator, int(limit))).Not(), true
	case !isSplit || limit > farthestCut:
		return logic.False, false
	case s.limit > 0 && int(limit) >= s.limit:
		return logic.True, true
	}
	return e.matches(s.whole, `\A`+restAfter(s.separator, int(limit)).before).Not(), true
}

// isFoundBy follows a limit on where indexOf finds a constant. It gives -1 if it finds none.
func (e *Evaluator) isFoundBy(index *Term, limit types.Int) (logic.Formula, bool) {
	args, isFirst := index.calledOn("indexOf")
	_, isLast := index.calledOn("lastIndexOf")
	if !isFirst && (!isLast || limit >= 0) || len(args) != 2 || !areStrings(args) || limit > farthestCut {
		return logic.False, false
	}
	sought, _ := args[1].text()
	if sought == "" || limit < -1 {
		return logic.False, sought != ""
	}
	isAbsent := e.matches(args[0], regexp.QuoteMeta(sought)).Not()
	if limit < 0 {
		return isAbsent, true
	}
	return e.graph.Or(isAbsent, e.matches(args[0], fmt.Sprintf(`\A%s{0,%d}%s`, regular.AnyWithout(regular.NoRune), limit, regexp.QuoteMeta(sought)))), true
}
