package wire

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// Result is one file, wired.
type Result struct {
	// Text is UTF-8, with the file's own line endings. It is nil on an error.
	Text []byte
	// Objects counts the Kubernetes objects in the file, and Wired those that changed.
	Objects, Wired int
	Diagnostics    diagnostic.List
}

// File replaces the shorthand in a file's workloads with references and the gate.
func File(editor *yamledit.Editor) Result {
	result := Result{Diagnostics: editor.Diagnostics, Objects: editor.Lists}
	for _, d := range editor.Documents {
		if d.Kind != "" {
			result.Objects++
		}
		w, found := input.AsWorkload(d, "")
		result.Diagnostics = append(result.Diagnostics, found...)
		if w == nil {
			if unchecked, ok := workload.FindUnchecked(d, ""); ok && !found.HasErrors() {
				warning := unchecked.Warning()
				warning.Hint = "it is left as it is, and admission will wire its pods"
				result.Diagnostics = append(result.Diagnostics, warning)
			}
			continue
		}
		result.Diagnostics = append(result.Diagnostics, w.Problems...)
		if w.Static {
			continue
		}
		changed, err := edit(editor, d, w)
		if err != nil {
			result.Diagnostics = append(result.Diagnostics, d.Fail(nil, err.Error(), ""))
		} else if changed {
			result.Wired++
		}
	}
	if result.Diagnostics.HasErrors() {
		return result
	}
	text, found := editor.Text()
	if result.Diagnostics = append(result.Diagnostics, found...); len(found) == 0 {
		result.Text = editor.Encoding.Newlines(text)
	}
	return result
}

func edit(editor *yamledit.Editor, d *manifest.Document, w *workload.Workload) (changed bool, err error) {
	root, err := editor.Tree(d)
	if err != nil {
		return false, err
	}
	pod := descend(root, w.Template)
	for _, in := range w.Insertions {
		parent, field := descend(pod, in.Path[:len(in.Path)-1]), in.Path[len(in.Path)-1]
		if in.Create {
			yamltree.Set(parent, field, &yaml.Node{Kind: yaml.SequenceNode})
		}
		var items []*yaml.Node
		for _, item := range in.Items {
			node, err := yamltree.FromJSON(item)
			if err != nil {
				return false, err
			}
			items = append(items, node)
		}
		if list := yamltree.Child(parent, field); in.Front {
			list.Content = slices.Concat(items, list.Content)
		} else {
			list.Content = append(list.Content, items...)
		}
	}

	removed := removeShorthand(pod, w)
	if len(w.Template) > 0 {
		// A copy on the workload itself would be left looking misplaced.
		removeShorthand(root, w)
		if removed && len(yamltree.Child(pod, "metadata").Content) == 0 {
			yamltree.Set(pod, "metadata", nil)
		}
	}
	return removed || len(w.Insertions) > 0, nil
}

func removeShorthand(object *yaml.Node, w *workload.Workload) (removed bool) {
	annotations := descend(object, engine.Path{"metadata", "annotations"})
	for key := range w.Pod.Annotations {
		if annotations != nil && engine.IsShorthand(key) && yamltree.Child(annotations, key) != nil {
			yamltree.Set(annotations, key, nil)
			removed = true
		}
	}
	if removed && len(annotations.Content) == 0 {
		yamltree.Set(yamltree.Child(object, "metadata"), "annotations", nil)
	}
	return removed
}

func descend(node *yaml.Node, path engine.Path) *yaml.Node {
	for i := 0; i < len(path) && node != nil; i++ {
		node = yamltree.Child(node, path[i])
	}
	return node
}

// Join makes one stream of several files.
func Join(files [][]byte) []byte {
	var out []byte
	for i, text := range files {
		if i > 0 && !bytes.HasSuffix(out, []byte("\n")) {
			out = append(out, '\n')
		}
		// kubectl reads a stream that starts with a brace as JSON, in which --- is an error.
		startsAsJSON := i == 0 && len(files) > 1 && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
		if (i > 0 || startsAsJSON) && !bytes.HasPrefix(text, []byte("---")) {
			out = append(out, "---\n"...)
		}
		out = append(out, text...)
	}
	return out
}
