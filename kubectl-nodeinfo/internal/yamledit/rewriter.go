package yamledit

import (
	"bytes"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// rewrite returns the text of s with the fewest changes that make it mean
// wanted. It reads its own result back, and fails rather than get that wrong.
func rewrite(s *manifest.Source, wanted *yaml.Node) ([]byte, error) {
	written, err := s.Tree()
	if err != nil {
		return nil, err
	}
	current, err := yamltree.FromJSON(s.JSON)
	if err != nil {
		return nil, err
	}
	if yamltree.Equal(current, wanted) {
		return s.Text, nil
	}
	r := rewriter{Source: s, root: written, changed: map[*yaml.Node]bool{}}
	if !r.reconcile(written, current, wanted, false) {
		return nil, errors.New("the whole of it would change")
	}
	text, err := apply(s.Text, r.changes)
	if err = errors.Join(err, r.err); err != nil {
		return nil, err
	}

	meaning, parses := s.Reread(text)
	if !parses {
		return nil, errors.New("the result would not parse")
	}
	if got, err := yamltree.FromJSON(meaning); err != nil || !yamltree.Equal(got, wanted) {
		return nil, errors.New("the result would mean something else")
	}
	return text, nil
}

type rewriter struct {
	*manifest.Source
	// root is the source as it is written.
	root    *yaml.Node
	changes []splice
	// changed holds the anchors whose aliases no longer mean what they did.
	changed map[*yaml.Node]bool
	err     error
}

// reconcile edits within written, which means current, to make it mean wanted.
// It returns false, having done nothing, if written must be replaced whole.
func (r *rewriter) reconcile(written, current, wanted *yaml.Node, inFlow bool) bool {
	same := yamltree.Equal(current, wanted)
	if same && !r.usesChangedAnchor(written) {
		return true
	}
	if written.Kind != wanted.Kind || len(written.Content) == 0 || len(wanted.Content) == 0 {
		return false
	}
	plan, ok := planItems(written, current, wanted), true
	if written.Kind == yaml.MappingNode {
		plan, ok = r.planMembers(written, current, wanted)
	}
	if !ok || !slices.ContainsFunc(plan, func(e entry) bool { return e.written != nil && e.wanted != nil }) {
		return false
	}
	r.changed[written] = !same
	if inFlow || written.Style&yaml.FlowStyle != 0 {
		r.editFlow(plan)
	} else {
		r.editBlock(written, plan)
	}
	return true
}

func (r *rewriter) usesChangedAnchor(node *yaml.Node) bool {
	return len(r.changed) > 0 && (r.changed[node.Alias] || slices.ContainsFunc(node.Content, r.usesChangedAnchor))
}

// discard notes that node's text is going, with any anchors in it.
func (r *rewriter) discard(node *yaml.Node) {
	r.changed[node] = true
	for _, member := range node.Content {
		r.discard(member)
	}
}

// entry is one member or item of a collection, in the order of the result. It
// is new if written is nil, and goes if wanted is nil.
type entry struct{ key, written, current, wanted *yaml.Node }

// alone returns a collection that holds only e's wanted value.
func (e entry) alone() *yaml.Node {
	if e.key != nil {
		return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Tag: "!!str", Value: e.key.Value}, e.wanted}}
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{e.wanted}}
}

// untouched stands for the meaning of an entry that is to be left as written.
var untouched = &yaml.Node{Kind: yaml.ScalarNode}

func (r *rewriter) planMembers(written, current, wanted *yaml.Node) (plan []entry, ok bool) {
	if slices.ContainsFunc(yamltree.Merged(written), r.usesChangedAnchor) {
		return nil, false
	}
	for i := 0; i < len(written.Content); i += 2 {
		e := entry{key: written.Content[i], written: written.Content[i+1], current: untouched, wanted: untouched}
		if now := yamltree.Child(current, e.key.Value); now != nil { // not <<, nor a key that kubectl renames
			e.current, e.wanted = now, yamltree.Child(wanted, e.key.Value)
		}
		plan = append(plan, e)
	}
	for i := 0; i < len(current.Content); i += 2 {
		key := current.Content[i].Value
		if yamltree.Child(wanted, key) == nil && slices.ContainsFunc(yamltree.Merged(written), func(base *yaml.Node) bool { return yamltree.Child(base, key) != nil }) {
			return nil, false // a merged key cannot be taken away
		}
	}
	for i := 0; i < len(wanted.Content); i += 2 {
		key, value := wanted.Content[i], wanted.Content[i+1]
		if now := yamltree.Child(current, key.Value); yamltree.KeyIndex(written, key.Value) < 0 && (now == nil || !yamltree.Equal(now, value)) {
			plan = append(plan, entry{key: key, wanted: value})
		}
	}
	return plan, true
}

// planItems keeps the items that are equal, and between those pairs off the rest.
func planItems(written, current, wanted *yaml.Node) []entry {
	if written.Kind != yaml.SequenceNode {
		return nil
	}
	var plan []entry
	have, want := 0, 0
	pairUpTo := func(haveEnd, wantEnd int) {
		for have < haveEnd || want < wantEnd {
			var e entry
			if have < haveEnd {
				e.written, e.current = written.Content[have], current.Content[have]
				have++
			}
			if want < wantEnd {
				e.wanted = wanted.Content[want]
				want++
			}
			plan = append(plan, e)
		}
	}
	for i, item := range current.Content {
		if j := slices.IndexFunc(wanted.Content[want:], func(w *yaml.Node) bool { return yamltree.Equal(item, w) }); j >= 0 {
			pairUpTo(i, want+j)
			pairUpTo(have+1, want+1)
		}
	}
	pairUpTo(len(current.Content), len(wanted.Content))
	return plan
}

// commentsIn returns the comments within node, each as a line of its own.
func commentsIn(nodes ...*yaml.Node) [][]byte {
	var lines [][]byte
	for _, node := range nodes {
		if node == nil {
			continue
		}
		for line := range bytes.Lines([]byte(node.HeadComment + "\n" + node.LineComment + "\n")) {
			if line = bytes.TrimSpace(line); len(line) > 0 {
				lines = append(lines, line)
			}
		}
		lines = append(lines, commentsIn(node.Content...)...)
	}
	return lines
}
