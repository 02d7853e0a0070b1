package expr

import (
	"errors"
	"regexp"
	"regexp/syntax"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

const (
	// regexArgument is the index of the pattern among the arguments of a regex function. The text comes first.
	regexArgument = 1
	// maxRegexInstructions bounds a regular expression with its repeats written out.
	maxRegexInstructions = 10_000
	// unitsPerPatternRune is the price of compiling. A few bytes of a case-folded range take long to parse.
	unitsPerPatternRune = 50
)

// regex is a compiled regular expression.
type regex struct {
	*regexp.Regexp
	// instructions is the size of its program. Matching takes up to that many steps for each byte of text.
	instructions int
}

func isRegexFunction(function string) bool {
	return function == "matches" || function == "find" || function == "findAll"
}

func compileRegex(pattern string) (*regex, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	instructions := countInstructions(tree)
	if instructions > maxRegexInstructions {
		return nil, errors.New("the regular expression repeats too much")
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return &regex{Regexp: compiled, instructions: instructions}, nil
}

// countInstructions estimates the size of a pattern's program. It stops counting just past the limit.
func countInstructions(tree *syntax.Regexp) int {
	count := 1
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		count += countInstructions(sub)
	}
	if tree.Op == syntax.OpRepeat {
		count *= max(tree.Min, tree.Max, 1)
	}
	return min(count, maxRegexInstructions+1)
}

// callRegexFunction pays for matches, find or findAll, and runs it. The regex is nil
// unless the pattern is a constant.
func (e *evaluation) callRegexFunction(function string, compiled *regex, args []ref.Val) ref.Val {
	text, textIsString := args[0].(types.String)
	pattern, patternIsString := args[regexArgument].(types.String)
	if !textIsString || !patternIsString {
		return types.NoSuchOverloadErr()
	}
	if compiled == nil {
		var err error
		compiled, err = e.compileDynamicRegex(string(pattern))
		if err != nil {
			return types.WrapErr(err)
		}
	}

	costOfPass := 1 + CostOfPass(runesIn(string(text)), compiled.instructions)
	e.charge(costOfPass)
	switch function {
	case "matches":
		return types.Bool(compiled.MatchString(string(text)))
	case "find":
		return types.String(compiled.FindString(string(text)))
	default:
		return e.findAll(compiled, string(text), args[regexArgument+1:], costOfPass)
	}
}

// compileDynamicRegex compiles a pattern that comes from data. A loop that uses the same
// one each time pays only once.
func (e *evaluation) compileDynamicRegex(pattern string) (*regex, error) {
	if e.lastRegex != nil && e.lastRegex.String() == pattern {
		return e.lastRegex, nil
	}
	e.charge(unitsPerPatternRune * runesIn(pattern))
	compiled, err := compileRegex(pattern)
	if err != nil {
		return nil, err
	}
	e.charge(compiled.instructions)
	e.lastRegex = compiled
	return compiled, nil
}

// findAll pays for each match, since each may scan the rest of the text. The only
// argument in rest, if there is one, is the most matches that the expression wants.
func (e *evaluation) findAll(compiled *regex, text string, rest []ref.Val, costOfPass int) ref.Val {
	costOfMatch := 1 + costOfPass/8
	// It looks for one more than can be paid for, so that too many give an error and never a shorter list.
	most := (costLimit-e.spent)/costOfMatch + 1
	if len(rest) == 1 {
		wanted, isInt := rest[0].(types.Int)
		if !isInt {
			return types.NoSuchOverloadErr()
		}
		if wanted >= 0 {
			most = int(min(int64(most), int64(wanted)))
		}
	}
	matches := compiled.FindAllString(text, most)
	e.charge(len(matches) * costOfMatch)
	return types.NewStringList(types.DefaultTypeAdapter, matches)
}
