package engine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/internal/spell"
)

// expression is one piece of CEL on its way to being a rule.
type expression struct {
	kind RuleKind
	text string
	// loose marks a query, which may give anything.
	loose bool
	// guarded holds the map keys that are known to be tested for presence.
	guarded []string
	// complexity is that of the policy so far. Checking adds this expression's.
	complexity int

	tree     *ast.AST
	problems []Problem
}

// compile fills in e.problems.
func (e *expression) compile() *rule {
	r := &rule{}
	if e.check() {
		if !e.loose {
			e.checkResult()
		}
		e.inspect()
		r.reads = readsOf(e.tree)
	}
	if !HasErrors(e.problems) {
		r.size = sizeOfTree(e.tree)
		var err error
		if r.program, err = plan(e.tree); err != nil {
			e.problems = append(e.problems, Problem{Message: err.Error()})
		}
	}
	slices.SortStableFunc(e.problems, func(a, b Problem) int { return a.Offset - b.Offset })
	if i := slices.IndexFunc(e.problems, func(p Problem) bool { return !p.Warning }); i >= 0 {
		r.err = fmt.Errorf("does not compile: %s", e.problems[i].Message)
	}
	return r
}

// check parses and type-checks, and reports whether that left a tree.
func (e *expression) check() bool {
	switch {
	case strings.TrimSpace(e.text) == "" && e.kind == KindMatch:
		e.problems = []Problem{{Message: "a match is required", Hint: `write match: "true" for every namespace`}}
	case strings.TrimSpace(e.text) == "":
		e.problems = []Problem{{Message: "an expression is required", Hint: "add a line such as `expression: " + examples[e.kind] + "`"}}
	case len(e.text) > maxExpressionSize:
		e.problems = []Problem{{
			Message: fmt.Sprintf("the expression has %d bytes, more than the limit of %d", len(e.text), maxExpressionSize),
			Hint:    "split it into several rules",
		}}
	default:
		env := celEnvironments().check[e.kind]
		tree, issues := env.Parse(e.text)
		if issues.Err() == nil {
			if e.complexity += complexityOf(tree.NativeRep()); e.complexity > maxComplexity {
				e.problems = []Problem{{Message: tooComplex, Hint: "write long chains of comparisons as `x in [...]`, or split the policy"}}
				return false
			}
			tree, issues = env.Check(tree)
		}
		if issues.Err() == nil {
			e.tree = tree.NativeRep()
			return true
		}
		source := common.NewTextSource(e.text)
		for _, issue := range issues.Errors() {
			offset, _ := source.LocationOffset(issue.Location)
			e.report(int(offset), strings.TrimSuffix(issue.Message, " (in container '')"), "").explain(e)
			if strings.HasPrefix(issue.Message, "Syntax error") {
				break // those that follow are its echoes
			}
		}
	}
	return false
}

const tooComplex = "the policy has too many operations to compile in time"

// complexityOf is the square of the number of operations, which is how the time
// of CEL's type checker grows. Logical operators add little.
func complexityOf(tree *ast.AST) int {
	count := 0
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if name := e.AsCall().FunctionName(); e.Kind() == ast.CallKind && name != operators.LogicalAnd && name != operators.LogicalOr {
			count++
		}
	}))
	return count * count
}

var examples = map[RuleKind]string{
	KindAllow: "attr.name == 'label/topology.kubernetes.io/zone'",
	KindDeny:  "attr.name == 'spec/providerID'",
	KindValue: "node.labels[?'topology.kubernetes.io/zone']",
}

func (e *expression) checkResult() {
	result := e.tree.GetType(e.tree.Expr().ID())
	if e.kind != KindValue {
		if result.Kind() != types.BoolKind && result.Kind() != types.DynKind {
			e.problems = append(e.problems, Problem{
				Message: fmt.Sprintf("the expression must give bool, but gives %s", result),
				Hint:    "compare it with something; an optional needs .orValue(...) or .hasValue() first",
			})
		}
		return
	}
	inner := result
	if inner.TypeName() == types.OptionalType.TypeName() {
		inner = inner.Parameters()[0]
	}
	if !deliverable(inner) {
		e.problems = append(e.problems, Problem{
			Message: fmt.Sprintf("a value must give %s, but gives %s", deliverableTypes, result),
			Hint:    "convert it, for example with string(...) or .asInteger(); inside a list or map, write [?x] or {?'k': x} for an optional",
		})
	}
}

// report adds an error at the token that starts at offset, and returns it.
func (e *expression) report(offset int, message, hint string) *Problem {
	runes := []rune(e.text)
	offset = max(0, min(offset, len([]rune(strings.TrimRightFunc(e.text, unicode.IsSpace)))-1))
	// CEL places a selection at its dot, and a call at its parenthesis.
	switch isWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }; {
	case runes[offset] == '.' && offset+1 < len(runes) && isWord(runes[offset+1]):
		offset++
	case runes[offset] == '(':
		for offset > 0 && isWord(runes[offset-1]) {
			offset--
		}
	}
	length := max(1, len([]rune(token.FindString(string(runes[offset:])))))
	e.problems = append(e.problems, Problem{Offset: offset, Length: length, Message: message, Hint: hint})
	return &e.problems[len(e.problems)-1]
}

func (e *expression) reportAt(at ast.Expr, message, hint string) *Problem {
	span, _ := e.tree.SourceInfo().GetOffsetRange(at.ID())
	return e.report(int(span.Start), message, hint)
}

var (
	token          = regexp.MustCompile(`^(?:\w+|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[=!<>&|]+)`)
	undefinedField = regexp.MustCompile(`^undefined field '(.*)'`)
	undeclared     = regexp.MustCompile(`^undeclared reference to '(.*)'`)
	lastVariable   = regexp.MustCompile(`\b(ns|node|attr)\s*\.\??$`)
	variableTypes  = map[string]string{"ns": typeNamespace, "node": typeNode, "attr": typeAttribute}
)

// explain gives a hint to one of CEL's own errors.
func (p *Problem) explain(e *expression) {
	has := func(text string) bool { return strings.Contains(p.Message, text) }
	if match := undefinedField.FindStringSubmatch(p.Message); match != nil {
		fields := slices.Concat(fieldsOf[typeNode], fieldsOf[typeAttribute][1:])
		if variable := lastVariable.FindStringSubmatch(string([]rune(e.text)[:p.Offset])); variable != nil {
			fields = fieldsOf[variableTypes[variable[1]]]
		}
		p.Hint = spell.Hint(match[1], fields)
		return
	}
	if match := undeclared.FindStringSubmatch(p.Message); match != nil {
		p.Hint = e.undeclaredHint(match[1])
		return
	}
	switch {
	case has("'_?_:_'") && has("optional"):
		p.Hint = "both branches must be optional: wrap the other in optional.of(...)"
	case has("optional"):
		p.Hint = "[?'key'] gives an optional: take its value with .orValue('')"
	case has("expected type") && has("but found"):
		p.Hint = "the elements of a list or map must have one type: wrap each in dyn(...) to mix them"
	case has("no matching overload") && has("string") && has("int"):
		p.Hint = "attributes are strings: convert with int(...) or quantity(...), or quote the number"
	case has("no matching overload") && has("list(string)"):
		p.Hint = "node.addresses holds lists: take one address with [?0], or use .exists(...)"
	case has("token recognition error at: '='") || has("token recognition error at: '= '"):
		p.Hint = "compare with =="
	case has("token recognition error") && strings.ContainsAny(e.text, "‘’“”"):
		p.Hint = "use plain quotes, not typographic ones"
	case has("token recognition error at: ''"):
		p.Hint = "a string is not closed; if it holds ' #', YAML took the rest for a comment, so write the expression as a >- block"
	case has("'and'") || has("'or'") || has("'not'"):
		p.Hint = "CEL writes &&, || and !"
	case has("reserved identifier: namespace"):
		p.Hint = "the namespace is ns"
	}
}

func (e *expression) undeclaredHint(name string) string {
	switch name {
	case "attr", "node":
		if e.kind == KindMatch {
			return "a match sees only ns: move this test into an allow or a deny"
		}
		return "a value sees only ns and node: look the attribute up, as in node.labels[?'KEY']"
	case "pod", "object", "request":
		return "policies cannot see the pod, since its author could pick any label: test ns instead"
	}
	env := celEnvironments().check[e.kind]
	known := slices.Concat([]string{"ns", "node", "attr", "true", "false", "exists", "all", "filter", "map", "has"},
		slices.Sorted(maps.Keys(env.Functions())))
	if nearest, ok := spell.Nearest(name, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "text needs quotes, and a key with '.', '-' or '/' needs brackets: node.labels[?'example.com/rack']"
}
