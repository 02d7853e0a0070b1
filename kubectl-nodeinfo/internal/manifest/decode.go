package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamltree"
)

// hugeQuantity matches what would take minutes to parse.
var hugeQuantity = regexp.MustCompile(`[0-9]{256}|[eE][+-]?0*[1-9][0-9]{3}`)

// kubernetesTypes skips what is never read, and takes in its stride
// the timestamps that redacted dumps have lost.
var kubernetesTypes = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *[]corev1.ContainerImage) error { return d.SkipValue() }),
	json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *[]metav1.ManagedFieldsEntry) error { return d.SkipValue() }),
	json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *corev1.NodeDaemonEndpoints) error { return d.SkipValue() }),
	json.UnmarshalFunc(func(text []byte, t *metav1.Time) error {
		_ = t.UnmarshalQueryParameter(string(bytes.Trim(text, `"`)))
		return nil
	}),
	json.UnmarshalFunc(func(text []byte, q *resource.Quantity) error {
		if (bytes.ContainsAny(text, "eE") || len(text) > 255) && hugeQuantity.Match(text) {
			return errors.New("the quantity is out of range")
		}
		return q.UnmarshalJSON(text)
	}),
))

// Decode reads a Kubernetes object. It lets pass fields that a newer version may
// have added, but not what looks like a slip in a field that matters.
func Decode[T any](d *Document) (*T, diagnostic.List) { return decode[T](d, false) }

// DecodeOwn reads one of nodeinfo's own kinds, in which every field must be known.
func DecodeOwn[T any](d *Document) (*T, diagnostic.List) { return decode[T](d, true) }

// decode returns an object unless it does not fit T. There may be errors even so.
func decode[T any](d *Document, own bool) (*T, diagnostic.List) {
	var found diagnostic.List
	for _, dup := range d.Source.duplicates {
		if len(dup.path) >= len(d.Path) && slices.Equal(dup.path[:len(d.Path)], d.Path) {
			found = append(found, dup.Diagnostic)
		}
	}
	if own && !d.Source.IsJSON {
		_, root, _ := d.Source.find(d.Path)
		found = append(found, d.Source.findTags(root)...)
	}

	object := new(T)
	if !own || d.IsServed() {
		if err := json.Unmarshal(d.JSON, object, kubernetesTypes, json.RejectUnknownMembers(!d.IsServed())); err == nil {
			return object, found
		}
		object = new(T)
	}
	tree, err := yamltree.FromJSON(d.JSON)
	if err != nil {
		return nil, append(found, d.Fail(nil, err.Error(), ""))
	}
	checker := shapeChecker{document: d, own: own}
	checkShape[T](&checker, tree)
	found = append(found, checker.found...)
	text := d.JSON
	if checker.mended {
		// Go on with what is left, so that the object's other problems show too.
		if text, err = yamltree.EncodeJSON(tree); err != nil || !own {
			return nil, found
		}
	}
	if err := json.Unmarshal(text, object, kubernetesTypes); err != nil {
		return nil, append(found, d.explain(err))
	}
	return object, found
}

func (d *Document) explain(err error) diagnostic.Diagnostic {
	var (
		semantic *json.SemanticError
		syntax   *jsontext.SyntacticError
	)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
		return d.DiagnoseKey(engine.Problem{
			Path:    slices.Collect(syntax.JSONPointer.Tokens()),
			Message: fmt.Sprintf("%q is set twice", syntax.JSONPointer.LastToken()), Hint: "remove one",
		})
	case errors.As(err, &semantic):
		path := engine.Path(slices.Collect(semantic.JSONPointer.Tokens()))
		hint := "see `kubectl explain`"
		if semantic.GoType != nil && strings.HasSuffix(semantic.GoType.String(), "resource.Quantity") {
			return d.Fail(path, path.String()+" is not a valid quantity", "write it like 4, 3900m or 16Gi")
		} else if errors.Is(err, strconv.ErrSyntax) || errors.Is(err, strconv.ErrRange) {
			hint = "write a whole number that is in range"
		}
		return d.Fail(path, path.String()+" is not valid", hint)
	}
	return d.Fail(nil, err.Error(), "")
}

// findTags refuses a value that starts with !. YAML takes that for a tag, so
// `match: ! x` would be read without its negation.
func (s *Source) findTags(node *yaml.Node) diagnostic.List {
	var found diagnostic.List
	if node.Kind == yaml.ScalarNode {
		at := s.OffsetOf(node)
		if bytes.Contains(s.Text[at:s.skipProperties(at)], []byte("!")) {
			found = append(found, s.diagnose(at, at+1, "YAML takes a leading ! for a tag, and drops it",
				"put the whole expression in double quotes, or in a >- block"))
		}
	}
	for _, member := range node.Content {
		found = append(found, s.findTags(member)...)
	}
	return found
}
