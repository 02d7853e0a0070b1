package symbolic

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"nodeinfo.dev/nodeinfo/engine/internal/logic"
)

// evalSelection evaluates operand.field and has(operand.field).
func (e *Evaluator) evalSelection(selection ast.SelectExpr) value {
	field := e.just(e.stringTerm(selection.FieldName()))
	operand := e.eval(selection.Operand())
	result := e.qualify(operand, func() value { return field }, selection.IsTestOnly())
	if !selection.IsTestOnly() {
		return result
	}
	if slices.ContainsFunc(operand.choices, func(c Choice) bool { return c.Term.kind == kindOptional }) {
		// As a key, or as a branch of ? :, cel-go gives an optional for this and not a bool.
		return e.giveUp()
	}
	return e.isPresent(result)
}

// isPresent turns an optional from [Evaluator.find] into whether it has content.
func (e *Evaluator) isPresent(found value) value {
	return e.each(found, func(t *Term) value { return e.boolean(logic.Constant(len(t.args) > 0)) })
}

// evalIndex evaluates operand[key], or operand[?key] and operand.?key.
func (e *Evaluator) evalIndex(operand, key ast.Expr, isOptional bool) value {
	var keyValue *value
	evalKey := func() value {
		if keyValue == nil {
			keyValue = new(e.eval(key))
		}
		return *keyValue
	}
	return e.qualify(e.eval(operand), evalKey, isOptional)
}

// qualify looks a key up in an operand. The key is not evaluated if the operand fails or is none.
// The result is an optional if that was asked for, and also if the operand is one.
func (e *Evaluator) qualify(operand value, evalKey func() value, isOptional bool) value {
	return e.each(operand, func(container *Term) value {
		givesOptional := isOptional
		if container.kind == kindOptional {
			if len(container.args) == 0 {
				return e.just(container)
			}
			container = container.args[0]
			givesOptional = true
		}
		found := e.each(evalKey(), func(key *Term) value { return e.find(container, key) })
		if slices.ContainsFunc(found.choices, mayContainOptional) {
			// What cel-go makes of such an element depends on where it stands in a chain of look-ups.
			return e.giveUp()
		}
		if givesOptional {
			return found
		}
		return e.each(found, func(t *Term) value {
			if len(t.args) == 0 {
				return failure
			}
			return e.just(t.args[0])
		})
	})
}

func mayContainOptional(found Choice) bool {
	return slices.ContainsFunc(found.Term.args, func(t *Term) bool { return isOptionalType(t.celType) || t.is(types.DynKind) })
}

// find returns what a container has under a key, as an optional.
func (e *Evaluator) find(container, key *Term) value {
	name, isName := key.text()
	switch {
	case container.kind == kindObject && isName:
		field, isField := e.field(container, name)
		if !isField {
			return e.giveUp()
		}
		return e.wrapped(field)
	case container.kind == kindInputMap && key.isString():
		return e.findInInput(container.inputMap, key)
	case container.kind == kindMap && isKeyType(key):
		return e.findAmong(container.args, key)
	case container.kind == kindList && key.is(types.IntKind):
		return e.findAmong(e.withIndexes(container.args), key)
	case container.kind == kindOpaque && container.is(types.ListKind) && key.is(types.IntKind):
		return e.findInOpaque(container, key, container.celType.Parameters()[0])
	case container.kind == kindOpaque && container.is(types.MapKind) && key.isString():
		return e.findInOpaque(container, key, container.celType.Parameters()[1])
	default:
		return e.giveUp()
	}
}

// findInInput looks a key up in a map of the namespace or the node. A value's look-up on the node is recorded.
func (e *Evaluator) findInInput(m Map, key *Term) value {
	if isKeyOfLoop := key.isResultOf("key") && key.args[0].kind == kindInputMap && key.args[0].inputMap == m; isKeyOfLoop {
		// A loop gives only the keys that the map has, and that no deny covers.
		_, contentType := itemTypes(key.args[0])
		role, _, _ := strings.Cut(strings.TrimPrefix(key.name, "key"), " as ")
		return e.just(e.optional(e.opaque("content"+role, contentType, key.args[0])))
	}
	entry := e.entry(m, key)
	found := e.either(entry.IsPresent, e.just(e.optional(e.contentOf(entry))), e.just(e.optional()))
	if !m.OfNamespace && e.run.view != noView {
		found.lookups = []Lookup{{When: logic.True, Subject: e.subjectOf(entry)}}
	}
	return found
}

// withIndexes puts its index before each element of a list.
func (e *Evaluator) withIndexes(elements []*Term) []*Term {
	var pairs []*Term
	for i, element := range elements {
		pairs = append(pairs, e.termOf(types.Int(i), ""), element)
	}
	return pairs
}

// findAmong looks a key up among distinct constant keys, each of which is followed by its content.
func (e *Evaluator) findAmong(pairs []*Term, key *Term) value {
	var branches []branch
	var isSomeKey []logic.Formula
	for pair := range slices.Chunk(pairs, 2) {
		isThisKey, isExact := e.equal(key, pair[0])
		if !isExact {
			return e.giveUp()
		}
		if isThisKey != logic.False {
			branches = append(branches, branch{when: isThisKey, value: e.just(e.optional(pair[1]))})
			isSomeKey = append(isSomeKey, isThisKey)
		}
	}
	return e.merge(append(branches, branch{when: e.graph.Or(isSomeKey...).Not(), value: e.just(e.optional())}))
}

func (e *Evaluator) findInOpaque(container, key *Term, elementType *types.Type) value {
	if part, isFollowed := e.findPart(container, key); isFollowed {
		return part
	}
	if _, isSmall := smallNumber(key); isSmall && container.sources == 0 {
		return e.elementAt(container, key)
	}
	return e.opaqueCall("look up", types.NewOptionalType(elementType), true, container, key)
}
