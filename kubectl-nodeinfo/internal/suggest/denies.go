package suggest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/sensitive"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// This file finds the grants that the engine would honour, but that defeat the purpose of a deny. A namespace
// can put its pods on any node, so every node counts, and not only those that the workloads fit.

// nodeAttribute is one attribute of one node.
type nodeAttribute struct {
	node      int
	attribute engine.Attribute
}

// findDeniedCopy refuses a grant whose text, or one of whose inputs, holds the content of something that is
// denied to the namespace. It returns nil if there is no such copy.
func (s *suggester) findDeniedCopy(g *grant, trial *decider) *obstacle {
	exposure := trial.exposure(g.need)
	if exposure == nil {
		return nil
	}
	deniedOn := trial.survey.View(g.askers[0].ns).Denied
	shown := append([]engine.Attribute{exposure.Attribute}, exposure.DerivedFrom...)
	known := make([][]copies, len(shown))
	for i, a := range shown {
		if s.copies[a] == nil {
			s.copies[a] = make([]copies, len(s.nodes))
		}
		known[i] = s.copies[a]
	}
	for node := range exposure.Nodes.All() {
		for i, a := range shown {
			for _, secret := range s.copiedInto(&known[i][node], a, node, exposure) {
				if deniedOn[secret].Has(node) {
					return &obstacle{
						reason: fmt.Sprintf("on node %s it would show the content of %s, which is denied", s.nodes[node].Name(), secret),
						fix:    fixDenied,
					}
				}
			}
		}
	}
	return nil
}

// copies lists the attributes of a node whose content is in one text.
type copies struct {
	isKnown bool
	text    string
	of      []engine.Attribute
}

// copiedInto returns the attributes whose content is in an exposure or one of its inputs, on a node. It keeps the answer in known.
func (s *suggester) copiedInto(known *copies, a engine.Attribute, node int, exposure *engine.Exposure) []engine.Attribute {
	if known.isKnown && !isValue(a) {
		return known.of
	}
	text, isPresent := s.nodes[node].Get(a)
	if isValue(a) {
		text, isPresent = exposure.Value(node), true
	}
	if known.isKnown && known.text == text {
		return known.of
	}
	*known = copies{isKnown: true, text: text}
	shown := shownText{a, strings.ToLower(text)}
	for secret := range s.nodes[node].Attributes() {
		// What a snapshot has masked has lost its content.
		if isPresent && secret != a && !s.Inventory.Masked[secret] && s.hasCopy(shown, node, secret) {
			known.of = append(known.of, secret)
		}
	}
	slices.Sort(known.of)
	return known.of
}

// shownText is an attribute's text, in lower case.
type shownText struct {
	attribute engine.Attribute
	text      string
}

// hasCopy reports whether a text has a distinctive piece of a secret attribute. Text that is too short to be
// distinctive counts if it is the same, and stands under the same name, as a zone does in the old and the new label.
func (s *suggester) hasCopy(shown shownText, node int, secret engine.Attribute) bool {
	if shown.text == s.nodes[node].Name() {
		return false // Every pod knows its node's name, which the address Hostname often repeats.
	}
	if len(shown.text) >= sensitive.ShortestMark && sensitive.ContainsMark(shown.text, s.marksOf(node, secret)) {
		return true
	}
	if !strings.EqualFold(path.Base(shown.attribute.Key()), path.Base(secret.Key())) {
		return false
	}
	text, _ := s.nodes[node].Get(secret)
	return strings.EqualFold(text, shown.text)
}

// marksOf returns the distinctive pieces of an attribute's text.
func (s *suggester) marksOf(node int, attribute engine.Attribute) []string {
	key := nodeAttribute{node: node, attribute: attribute}
	marks, known := s.marks[key]
	if !known {
		text, _ := s.nodes[node].Get(attribute)
		marks = sensitive.NewMarker(s.nodes[node].Node).Marks(attribute, text)
		s.marks[key] = marks
	}
	return marks
}

// findDenyLeftBehind refuses the copy of a value that its own policy limits with a deny. That deny does not
// apply to this namespace, so the copy would give more than the original. It returns nil if there is no such deny.
func (s *suggester) findDenyLeftBehind(g *grant) *obstacle {
	policies := &s.Inventory.Policies
	// Denies are asked about a key whether or not the node has it, so a bare node shows those that go by the name.
	bare := engine.NewNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node", Labels: g.askers[0].SelectedLabels()}})
	nodes := append(workload.EngineNodes(s.nodes), bare)
	for _, source := range g.sources {
		for i, deny := range policies.Spec(source.Policy).Deny {
			rule := engine.RuleRef{Policy: source.Policy, Kind: engine.KindDeny, Name: deny.Name, Index: i}
			if !s.knowsWhatIsRead(g.namespace, policies.Set().Reads(rule)) {
				return unknownNamespace(rule)
			}
			if g.isLimitedBy(deny, nodes) {
				return &obstacle{
					reason: fmt.Sprintf("a copy of %s would escape the deny %s, which limits it", source, rule),
					fix:    "add this namespace to the match of " + source.Policy + ", so that both apply",
				}
			}
		}
	}
	return nil
}

// isLimitedBy reports whether a deny would withhold a grant's value on some node.
func (g *grant) isLimitedBy(deny engine.Rule, nodes []*engine.Node) bool {
	// A deny that does not compile fails, and so withholds.
	compiled, _ := g.compileAlone(deny)
	set := engine.NewPolicySet(compiled)
	isDeny := func(cause engine.Cause) bool { return cause.Rule.Kind == engine.KindDeny }
	return slices.ContainsFunc(nodes, func(node *engine.Node) bool {
		outcome := set.Decide(g.askers[0].ns, node).Outcome(g.attribute)
		return slices.ContainsFunc(outcome.Causes, isDeny)
	})
}
