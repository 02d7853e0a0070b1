// Package counterexample turns the solver's models into Namespaces and Nodes that the API server would
// accept. It makes them as small as it can, and describes them in words. Whether an example shows
// what it is meant to is for the caller to say, by asking the real engine.
package counterexample

import (
	"cmp"
	"slices"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/internal/symbolic"
)

// Example is one namespace and one node, and the attribute that they are an example about.
type Example struct {
	NamespaceName, NodeName string
	Facts                   []Fact
	// Attribute is empty in an example about a match.
	Attribute attribute.Attribute
	// IsPair is true if there is a second node, of the same name.
	IsPair bool
	// These are true if a name is the plain one, and the example has been seen to fail with another.
	needsNamespaceName, needsNodeName bool
}

// Fact is one entry in a map of the namespace or the node.
type Fact struct {
	Map       symbolic.Map
	Key, Text string
	Side      Side
	// Copies, if not zero, makes it stand for so many entries, each with a number after Key.
	Copies int
	// isAnyText is true if the example has been seen to work with all the usual texts.
	isAnyText bool
}

// Test reports whether an example shows what it is meant to.
type Test func(Inputs) bool

// Inputs is an example in the form that the engine decides on.
type Inputs struct {
	Namespace *attribute.Namespace
	Node      *attribute.Node
	Attribute attribute.Attribute
	// second is the second node of a pair.
	second *attribute.Node
}

// OnSecond returns the inputs with the second node of a pair in place of the first.
func (i Inputs) OnSecond() Inputs {
	return Inputs{Namespace: i.Namespace, Node: i.second, Attribute: i.Attribute}
}

// Inputs reads the example's objects as the engine reads any others. It reports false if the API
// server would refuse one of them.
func (x Example) Inputs() (Inputs, bool) {
	namespace, node, isValid := x.Objects()
	inputs := Inputs{Namespace: attribute.NewNamespace(namespace), Node: new(attribute.NewNode(node)), Attribute: x.Attribute}
	if !x.IsPair {
		return inputs, isValid
	}
	_, second, isSecondValid := x.OnSecond().Objects()
	inputs.second = new(attribute.NewNode(second))
	return inputs, isValid && isSecondValid
}

func (x Example) passes(test Test) bool {
	inputs, isValid := x.Inputs()
	return isValid && test(inputs)
}

// plainName is the name of a namespace or a node where any would do.
const plainName = "example"

// otherName shows whether an example depends on the plain name.
const otherName = "other-1"

// Shrink returns an example that still passes the test, and from which no one fact can be taken. Names
// and texts that do not matter are made plain, and the nodes of a pair are made alike.
func (x Example) Shrink(test Test) Example {
	try := func(change func(*Example)) bool {
		changed := x
		changed.Facts = slices.Clone(x.Facts)
		change(&changed)
		if !changed.passes(test) {
			return false
		}
		x = changed
		return true
	}

	for count := -1; count != len(x.Facts); {
		count = len(x.Facts)
		for i := count - 1; i >= 0; i-- {
			try(func(c *Example) { c.Facts = slices.Delete(c.Facts, i, i+1) })
		}
		for _, fact := range slices.Clone(x.Facts) {
			if fact.Side != Both && slices.Contains(x.Facts, fact) {
				try(func(c *Example) { c.share(fact) })
			}
		}
		if x.NamespaceName != plainName {
			try(func(c *Example) { c.NamespaceName = plainName })
		}
		if x.NodeName != plainName {
			try(func(c *Example) { c.NodeName = plainName })
		}
	}
	for i, fact := range x.Facts {
		texts := typicalTexts(fact.Map, fact.Key)
		worksWithSecond := try(func(c *Example) { c.Facts[i].Text = texts[1] })
		worksWithFirst := try(func(c *Example) { c.Facts[i].Text = texts[0] })
		x.Facts[i].isAnyText = worksWithFirst && worksWithSecond && !slices.ContainsFunc(texts[2:], func(text string) bool { return x.failsWith(i, text, test) })
	}
	renamed := x
	renamed.NamespaceName = otherName
	x.needsNamespaceName = x.NamespaceName == plainName && !renamed.passes(test)
	renamed.NamespaceName, renamed.NodeName = x.NamespaceName, otherName
	x.needsNodeName = x.NodeName == plainName && !renamed.passes(test)
	slices.SortStableFunc(x.Facts, func(a, b Fact) int { return cmp.Or(cmp.Compare(a.Map.Source, b.Map.Source), cmp.Compare(a.Key, b.Key)) })
	return x
}

// failsWith reports whether the example would be valid with other text in one fact, and show nothing. To a rule, empty text is often no text.
func (x Example) failsWith(fact int, text string, test Test) bool {
	x.Facts = slices.Clone(x.Facts)
	x.Facts[fact].Text = text
	inputs, isValid := x.Inputs()
	return text != "" && isValid && !test(inputs)
}

// typicalTexts returns texts that real objects have under a key, the two plainest first. Between them
// they take the usual parsers and filters down each of their paths.
func typicalTexts(m symbolic.Map, key string) []string {
	switch {
	case m.Source == attribute.SourceAddress:
		return []string{
			"192.0.2.1", "192.0.2.2", "2001:db8::1", "10.0.0.1", "127.0.0.1", "node.example.com",
			"192.0.2.1,192.0.2.2", "2001:db8::1,192.0.2.1", "192.0.2.1,2001:db8::1", "10.0.0.1,192.0.2.1", "2001:db8::1,2001:db8::2",
		}
	case m.Source == attribute.SourceCapacity || m.Source == attribute.SourceAllocatable:
		return []string{"1", "2", "0", "1500m", "4", "8", "16", "64", "1Gi", "3Gi", "6Gi", "12Gi", "24Gi", "48Gi", "96Gi", "1Ti"}
	case m.Source == attribute.SourceCondition:
		return []string{"True", "False", "Unknown"}
	case m.Source == attribute.SourceTaint:
		return []string{":NoSchedule", "a:NoExecute", "true:NoSchedule", ":PreferNoSchedule"}
	case m.Source == attribute.SourceSpec && key == "podCIDRs":
		return []string{"10.0.0.0/24", "10.0.1.0/24", "fd00::/64", "192.168.0.0/24", "10.0.0.0/24,fd00::/64"}
	case m.Source == attribute.SourceSpec:
		return []string{"a", "b", "aws:///us-east-1a/i-0123456789abcdef0"}
	case m.Source == attribute.SourceInfo:
		return []string{"a", "b", "v1.28.0", "v1.30.0", "v1.32.0", "v1.33.0", "v1.34.1", "v1.35.0", "v1.40.0", "v2.0.0", "1.34.1"}
	default:
		return []string{"a", "b", "", "A", "0", "1", "100", "true", "us-east-1a", "m7.large", "1.2.3", "192.0.2.1", "8Gi", "a b", "a,b", "a/b"}
	}
}
