package survey

import (
	"github.com/bits-and-blooms/bitset"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/combine"
	"nodeinfo.dev/nodeinfo/engine/internal/expr"
	"nodeinfo.dev/nodeinfo/engine/internal/policy"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// conditionTable is what one allow or deny gives for every attribute of every node. It
// serves all the namespaces that agree on what the rule reads.
type conditionTable struct {
	// cells has one cell for each column of the fleet.
	cells           []cell
	isTrueSomewhere bool
	firstFault      *results.Fault
}

// cell holds the nodes on which a condition is true for one attribute, and those on which
// it fails. Either may be nil, and may include nodes that lack the attribute.
type cell struct {
	isTrue *bitset.BitSet
	failed *bitset.BitSet
}

// tableFiller evaluates one condition, for one namespace, into a table.
type tableFiller struct {
	table     *conditionTable
	fleet     *fleet
	rule      policy.Excepted
	namespace *attribute.Namespace
	classes   *partition
	// isPlain, if set, is true for texts that the rule can tell apart only by their length.
	isPlain func(text string) bool
}

// fill evaluates the rule on the whole fleet.
func (t *tableFiller) fill() *conditionTable {
	t.table.cells = make([]cell, len(t.fleet.columns))
	t.classes = t.fleet.partitionBy(t.rule.Dependencies().Node)
	if t.rule.ReadsAttr() {
		for i, c := range t.fleet.columns {
			if !t.rule.IsPlainlyFalse(t.namespace, c.attribute) {
				t.table.cells[i] = t.evaluateColumn(c)
			}
		}
		return t.table
	}

	// The answer is the same for every attribute, so one column of all the nodes stands for them all.
	shared := t.evaluateColumn(&column{nodes: t.fleet.partitionByIdentity().classOf})
	for i := range t.table.cells {
		t.table.cells[i] = shared
	}
	return t.table
}

// evaluateColumn evaluates the rule once for each case in which its answer can differ.
func (t *tableFiller) evaluateColumn(c *column) cell {
	if len(t.classes.firstOf) == 1 && c.texts != nil {
		return t.evaluateTexts(c)
	}
	var result cell
	answers := answerCache{classCount: len(t.classes.firstOf)}
	for i, node := range c.nodes {
		current := testCase{class: t.classes.classOf[node]}
		if c.texts != nil {
			current.text = c.texts[i]
		}
		answer, known := answers.get(current)
		if !known {
			truth := t.evaluate(c, i)
			answer = combine.AnswerOf(truth.IsTrue, truth.Err)
			if !truth.UsedNode && !truth.UsedAttributeText {
				return t.everywhere(answer)
			}
			answers.put(current, truth)
		}
		t.record(&result, answer, node)
	}
	return result
}

// evaluateTexts is for a rule that cannot tell the nodes apart, except by the attribute's text.
func (t *tableFiller) evaluateTexts(c *column) cell {
	first := t.evaluate(c, 0)
	if !first.UsedAttributeText {
		return t.everywhere(combine.AnswerOf(first.IsTrue, first.Err))
	}

	var result cell
	texts := c.distinctTexts()
	groups := texts.byText
	if t.isPlain != nil && t.isPlain(texts.joined) {
		groups = texts.byLength
	}
	plainByLength := map[int]combine.Answer{}
	for _, group := range groups {
		isPlain := t.isPlain != nil && t.isPlain(group.text)
		answer, known := plainByLength[group.length]
		if !isPlain || !known {
			truth := t.evaluate(c, group.first)
			answer = combine.AnswerOf(truth.IsTrue, truth.Err)
		}
		if isPlain && !known {
			plainByLength[group.length] = answer
		}
		if answer != combine.False {
			t.record(&result, answer, group.nodes...)
		}
	}
	return result
}

// record puts in a cell the answer on some nodes.
func (t *tableFiller) record(result *cell, answer combine.Answer, nodes ...int32) {
	for _, node := range nodes {
		switch answer {
		case combine.True:
			result.isTrue = t.fleet.withNode(result.isTrue, int(node))
		case combine.Failed:
			result.failed = t.fleet.withNode(result.failed, int(node))
		}
	}
}

// evaluate runs the rule on the column's i-th node, and notes in the table whether it was true or failed.
func (t *tableFiller) evaluate(c *column, i int) expr.Truth {
	node := int(c.nodes[i])
	input := expr.Input{Namespace: t.namespace, Node: t.fleet.nodes[node], Attribute: c.attribute}
	if c.texts != nil {
		input.AttributeText = c.texts[i]
	}
	truth := t.rule.Test(input)
	if truth.IsTrue {
		t.table.isTrueSomewhere = true
	}
	if truth.Err != nil && t.table.firstFault == nil {
		t.table.firstFault = new(newFailure(t.rule.Ref, truth.Err, c.attribute, node))
	}
	return truth
}

// everywhere returns the cell of a condition that has one answer on every node.
func (t *tableFiller) everywhere(answer combine.Answer) cell {
	switch answer {
	case combine.True:
		return cell{isTrue: t.fleet.all}
	case combine.Failed:
		return cell{failed: t.fleet.all}
	default:
		return cell{}
	}
}

// testCase is all that can differ, within one column, between two evaluations of a rule.
type testCase struct {
	class int32
	text  string
}

// anyClass is the class of a case whose evaluation did not read the node.
const anyClass = -1

// answerCache remembers a rule's answers within one column. An evaluation that did not read
// the attribute's text answers for every text, and one that did not read the node for every node.
type answerCache struct {
	classCount int
	// byClass holds the answers that did not depend on the text, and byText the others.
	byClass []cachedAnswer
	byText  map[testCase]combine.Answer
}

type cachedAnswer struct {
	answer combine.Answer
	known  bool
}

func (c *answerCache) get(key testCase) (answer combine.Answer, known bool) {
	if c.byClass != nil && c.byClass[key.class].known {
		return c.byClass[key.class].answer, true
	}
	if c.byText == nil {
		return combine.False, false
	}
	if answer, ok := c.byText[testCase{class: anyClass, text: key.text}]; ok {
		return answer, true
	}
	answer, known = c.byText[key]
	return answer, known
}

func (c *answerCache) put(key testCase, truth expr.Truth) {
	answer := combine.AnswerOf(truth.IsTrue, truth.Err)
	if !truth.UsedAttributeText {
		if c.byClass == nil {
			c.byClass = make([]cachedAnswer, c.classCount)
		}
		c.byClass[key.class] = cachedAnswer{answer: answer, known: true}
		return
	}
	if !truth.UsedNode {
		key.class = anyClass
	}
	if c.byText == nil {
		c.byText = map[testCase]combine.Answer{}
	}
	c.byText[key] = answer
}
