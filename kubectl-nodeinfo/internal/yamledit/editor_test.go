package yamledit

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var awkwardTexts = rapid.SampledFrom([]string{"a", "b", "c", "", "on", "0", "1e3", "a: b", "a #b", "it's", `"`, "[x], {y}", "- a", "a\nb\n", " é😀 ", "*", "a:", "2024-01-01", "\x1b"})

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func drawTree(t *rapid.T, depth int) *yaml.Node {
	kind := rapid.SampledFrom([]yaml.Kind{yaml.ScalarNode, yaml.MappingNode, yaml.SequenceNode}).Draw(t, "kind")
	if depth == 0 || kind == yaml.ScalarNode {
		return text(awkwardTexts.Draw(t, "text"))
	}
	node := &yaml.Node{Kind: kind}
	for range rapid.IntRange(0, 3).Draw(t, "size") {
		addMember(t, node, drawTree(t, depth-1))
	}
	return node
}

func addMember(t *rapid.T, node, member *yaml.Node) {
	if node.Kind == yaml.MappingNode {
		yamltree.Set(node, awkwardTexts.Draw(t, "key"), member)
	} else {
		node.Content = slices.Insert(node.Content, rapid.IntRange(0, len(node.Content)).Draw(t, "at"), member)
	}
}

func mutate(t *rapid.T, node *yaml.Node) {
	step := map[yaml.Kind]int{yaml.MappingNode: 2, yaml.SequenceNode: 1}[node.Kind]
	for i := len(node.Content) - 1; i >= 0; i -= step {
		switch rapid.IntRange(0, 7).Draw(t, "change") {
		case 0:
			node.Content = slices.Delete(node.Content, i+1-step, i+1)
		case 1:
			node.Content[i] = drawTree(t, 2)
		case 2, 3, 4:
			mutate(t, node.Content[i])
		}
	}
	if step > 0 && rapid.Bool().Draw(t, "add") {
		addMember(t, node, drawTree(t, 2))
	}
}

// The editor checks its own result, so what this guards against is a refusal.
func TestAnyChangeCanBeMadeInAnyStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := &yaml.Node{Kind: yaml.MappingNode}
		yamltree.Set(root, "kind", text("Thing"))
		yamltree.Set(root, "spec", &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text("x"), drawTree(t, 3), text("z"), drawTree(t, 3)}})
		var (
			written []byte
			err     error
		)
		style := rapid.SampledFrom([]string{"block", "indented", "flow", "json", "one line"}).Draw(t, "style")
		switch style {
		case "block":
			written, err = yamltree.BlockYAML(root)
		case "indented":
			written, err = yaml.Marshal(yamltree.Restyle(root, 0))
		case "flow":
			written, err = yamltree.EncodeYAML(yamltree.Restyle(root, yaml.FlowStyle))
		case "json":
			written, err = yamltree.EncodeJSON(root, jsontext.WithIndent("\t"))
		default:
			written, err = yamltree.EncodeJSON(root)
		}
		if err != nil {
			t.Fatal(err)
		}
		const head = "# head\n---\n"
		editor := Read("f", strings.NewReader(head+string(written)))
		tree, err := editor.Tree(editor.Documents[0])
		if err != nil || !yamltree.Equal(tree, root) {
			t.Fatalf("%s reads as something else: %v", written, err)
		}
		mutate(t, yamltree.Child(tree, "spec"))
		edited, found := editor.Text()
		if len(found) > 0 {
			wanted, _ := yamltree.EncodeJSON(tree)
			t.Fatalf("%s\nto %s: %v", written, wanted, found)
		}
		again := Read("f", strings.NewReader(string(edited)))
		if got, err := again.Tree(again.Documents[0]); err != nil || !yamltree.Equal(got, tree) || !strings.HasPrefix(string(edited), head) {
			t.Fatalf("%s\nbecame\n%s", written, edited)
		}
	})
}

func TestLongListsAreWrittenWhole(t *testing.T) {
	object := `{"a":[` + strings.Repeat(`{"b":["0"]},`, 200) + `{"b":[]}],"c":"d"}`
	var written strings.Builder
	if err := yamltree.WriteYAML(&written, []byte(object)); err != nil {
		t.Fatal(err)
	}
	if got := Read("f", strings.NewReader(written.String())).Documents[0].JSON; string(got) != object {
		t.Errorf("got %s", got)
	}
}
