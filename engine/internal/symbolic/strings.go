package symbolic

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/logic"
	"nodeinfo.dev/nodeinfo/engine/internal/regular"
)

// callOnStrings follows the functions that join strings, change their case or test them.
func (e *Evaluator) callOnStrings(function string, args []*Term) (value, bool) {
	switch {
	case function == "join":
		return e.joinList(args)
	case function == "format":
		return e.format(args[0], args[1])
	case function == "substring" && args[0].isString() && args[0].constant == nil && e.run.program.isTyped:
		return e.substring(args[0], args[1:])
	case function == "charAt" && args[0].isString() && args[0].constant == nil:
		return e.charAt(args[0], args[1])
	case function == "find" && args[0].isString() && args[0].constant == nil:
		return e.findAtEnd(args[0], args[1])
	case function == "containsIP":
		return e.containsIP(args[0], args[1])
	case function == "containsCIDR":
		return e.containsRange(args[0], args[1])
	case function == "string" && args[0].kind == kindOpaque && args[0].is(types.IntKind):
		return e.asText(args[0]), true
	case !areStrings(args) || len(args) == 0:
		return failure, false
	}

	switch function {
	case "string":
		return e.just(args[0]), true
	case operators.Add:
		return e.just(e.join(args...)), true
	case "lowerAscii":
		return e.just(e.inCase(args[0], regular.LowerCase)), true
	case "upperAscii":
		return e.just(e.inCase(args[0], regular.UpperCase)), true
	case "startsWith":
		return e.boolean(e.startsWith(args[0], args[1])), true
	case "endsWith":
		return e.boolean(e.hasPart(function, args[0], args[1], `\z`)), true
	case "contains":
		return e.boolean(e.hasPart(function, args[0], args[1], ``)), true
	case "matches":
		pattern, isConstant := args[1].text()
		if !isConstant {
			return failure, false
		}
		if !e.isValidPattern(pattern) {
			return failure, true
		}
		return e.boolean(e.matches(args[0], pattern)), true
	default:
		return failure, false
	}
}

func areStrings(terms []*Term) bool {
	return !slices.ContainsFunc(terms, func(t *Term) bool { return !t.isString() })
}

func (e *Evaluator) isValidPattern(pattern string) bool {
	isValid, ok := e.validPatterns[pattern]
	if !ok {
		isValid = expr.CheckRegex(pattern) == nil
		e.validPatterns[pattern] = isValid
	}
	return isValid
}

// partsOf returns the strings that a string is joined from. The empty one has none.
func partsOf(t *Term) []*Term {
	if text, isConstant := t.text(); isConstant && text == "" {
		return nil
	}
	if t.kind == kindJoined {
		return t.args
	}
	return []*Term{t}
}

// join returns some strings one after another.
func (e *Evaluator) join(terms ...*Term) *Term {
	var parts []*Term
	for _, t := range terms {
		for _, part := range partsOf(t) {
			text, isConstant := part.text()
			if last := len(parts) - 1; isConstant && last >= 0 && parts[last].kind == kindConstant {
				before, _ := parts[last].text()
				parts[last] = e.stringTerm(before + text)
				continue
			}
			parts = append(parts, part)
		}
	}
	switch len(parts) {
	case 0:
		return e.stringTerm("")
	case 1:
		return parts[0]
	default:
		return e.intern(Term{kind: kindJoined, celType: types.StringType, args: parts})
	}
}

// joinList follows list.join() and list.join(separator).
func (e *Evaluator) joinList(args []*Term) (value, bool) {
	list, separator := args[0], args[1:]
	if s, isSplit := splittingOf(list); isSplit && s.limit == 0 && areStrings(separator) {
		return e.just(e.opaque("replace", types.StringType, s.whole, list.args[1], e.join(separator...))), true
	}
	if list.kind != kindList || !areStrings(list.args) || !areStrings(separator) {
		return failure, false
	}
	var parts []*Term
	for i, element := range list.args {
		if i > 0 {
			parts = append(parts, separator...)
		}
		parts = append(parts, element)
	}
	return e.just(e.join(parts...)), true
}

var clause = regexp.MustCompile(`(?s)%.?`)

// format follows a format that has nothing but a %s for each string in its list, and a %s or a %d for each integer.
func (e *Evaluator) format(layout, list *Term) (value, bool) {
	text, isConstant := layout.text()
	clauses, between := clause.FindAllString(text, -1), clause.Split(text, -1)
	if !isConstant || list.kind != kindList || len(clauses) != len(list.args) {
		return failure, false
	}
	parts := []*Term{e.stringTerm(between[0])}
	for i, element := range list.args {
		if clauses[i] != "%s" && clauses[i] != "%d" || !element.is(types.IntKind) && (!element.isString() || clauses[i] == "%d") {
			return failure, false
		}
		parts = append(parts, e.asText(element).choices[0].Term, e.stringTerm(between[i+1]))
	}
	return e.just(e.join(parts...)), true
}

func (e *Evaluator) inCase(t *Term, letterCase regular.Case) *Term {
	if letterCase == regular.SameCase {
		return t
	}
	var parts []*Term
	for _, part := range partsOf(t) {
		if text, isConstant := part.text(); isConstant {
			parts = append(parts, e.stringTerm(letterCase.Apply(text)))
			continue
		}
		cased := Term{kind: kindCased, celType: types.StringType, name: string(rune(letterCase)), letterCase: letterCase}
		cased.args = []*Term{withoutCase(part)}
		parts = append(parts, e.intern(cased))
	}
	return e.join(parts...)
}

func withoutCase(t *Term) *Term {
	if t.kind == kindCased {
		return t.args[0]
	}
	return t
}

// frameOf returns the one unknown string in t, with what stands around it. It is nil if there is not exactly one.
func frameOf(t *Term) (*logic.Variable, regular.Frame) {
	var variable *logic.Variable
	var frame regular.Frame
	for _, part := range partsOf(t) {
		text, isConstant := part.text()
		switch {
		case isConstant && variable == nil:
			frame.Prefix = text
		case isConstant:
			frame.Suffix = text
		case variable != nil:
			return nil, frame
		default:
			variable = withoutCase(part).variable
			frame.Case = part.letterCase
		}
	}
	return variable, frame
}

// matches says where a valid pattern finds a match in t.
func (e *Evaluator) matches(t *Term, pattern string) logic.Formula {
	if t.kind == kindJoined && !hasOneUnknown(t) {
		t = e.opaque(wholeOperation, types.StringType, t)
	}
	variable, frame := frameOf(t)
	language, err := e.graph.Languages.Matching(pattern, frame, e.graph.Steps)
	switch {
	case t.kind == kindConstant && err == nil:
		// All of a constant is the frame's prefix.
		return logic.Constant(language.Contains("", e.graph.Steps))
	case err != nil:
		return e.flag("matches", t, e.stringTerm(pattern))
	}
	f := e.graph.In(variable, language)
	e.noteTestOfPiece(f, variable, frame, pattern)
	e.patternOrigins[f] = e.withOrigin(e.patternOrigins[f])
	return f
}

// hasPart follows endsWith and contains. The anchor is what must follow the part.
func (e *Evaluator) hasPart(function string, t, part *Term, anchor string) logic.Formula {
	if text, isConstant := part.text(); isConstant {
		return e.matches(t, regexp.QuoteMeta(text)+anchor)
	}
	hasIt := e.flag(function, t, part)
	hasShape := e.hasShape(t, part, "", anchor)
	e.noteFact(topic{atom: hasIt}, func() logic.Formula {
		return e.graph.And(e.graph.Implies(e.SameText(t, part), hasIt), e.graph.Implies(hasIt, hasShape))
	})
	e.noteUnknownParts(hasIt, function, t, part)
	if anchor != "" {
		e.noteLastPart(hasIt, t, part, "")
	} else {
		e.noteAnyPart(hasIt, t, part)
	}
	return e.graph.And(hasShape, hasIt)
}

// startsWith takes an unknown part of the prefix off the string, and asks the rest of the string about the
// rest of the prefix. So a longer prefix is known to ask for more, even though its start is unknown.
func (e *Evaluator) startsWith(t, prefix *Term) logic.Formula {
	t, prefix, canAgree := e.withoutCommonStart(t, prefix)
	parts := partsOf(prefix)
	switch {
	case !canAgree:
		return logic.False
	case len(parts) == 0:
		return logic.True
	}
	text, isConstant := parts[0].text()
	if isConstant && len(parts) == 1 {
		return e.matches(t, `\A`+regexp.QuoteMeta(text))
	}

	hasShape := e.hasShape(t, prefix, `\A`, "")
	if hasShape == logic.False {
		return logic.False
	}
	rest := e.opaque(restOperation, types.StringType, t, parts[0])
	hasRest := e.graph.And(hasShape, e.startsWith(rest, e.join(parts[1:]...)))
	if isConstant {
		if length := utf8.RuneCountInString(text); length <= farthestCut && t.variable != nil {
			e.noteFact(ofVariable(rest), func() logic.Formula {
				return e.graph.Implies(e.startsWith(t, parts[0]), e.hasPiece(t, cut{before: runes(length), separator: regular.NoRune, length: anyLength}, rest))
			})
		}
		return e.graph.And(e.startsWith(t, parts[0]), hasRest)
	}
	hasFirst := e.flag("startsWith", t, parts[0])
	e.noteFact(topic{atom: hasFirst}, func() logic.Formula {
		return e.graph.Same(e.SameText(t, parts[0]), e.graph.And(hasFirst, e.SameText(rest, e.stringTerm(""))))
	})
	e.noteFirstPart(hasFirst, e.graph.And(hasFirst, hasRest), t, prefix, "")
	return e.graph.And(hasFirst, hasRest)
}

// restOperation gives what is left of its first argument after its second.
const restOperation = "rest"
