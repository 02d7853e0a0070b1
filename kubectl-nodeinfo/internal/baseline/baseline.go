package baseline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
)

// NodeInfoBaseline records what has been reviewed. Node names and counts play
// no part in it.
type NodeInfoBaseline struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The exposures that have been approved.
	Approved []Approval `json:"approved,omitempty"`
	// The findings that someone has decided to live with.
	Accepted []Acceptance `json:"accepted,omitempty"`
}

// Approval lets each of some namespaces see each of some attributes. One with a
// glob anywhere in it is never changed by --update-baseline.
type Approval struct {
	// Names or globs of namespaces.
	Namespaces []string `json:"namespaces"`
	// Names or globs of attributes. A * matches slashes too.
	Attributes []string `json:"attributes"`
	// Names or globs of the attributes that values among them may read.
	DerivedFrom []string `json:"derivedFrom,omitempty"`
}

// Acceptance sets some findings aside. A field that is left out matches all.
type Acceptance struct {
	// The check's name.
	Check string `json:"check"`
	// A name or glob for the finding's namespace.
	Namespace string `json:"namespace,omitempty"`
	// A name or glob for the finding's attribute.
	Attribute string `json:"attribute,omitempty"`
	// A name or glob for the finding's object: a rule as POLICY/NAME, or else KIND/NAME.
	Object string `json:"object,omitempty"`
	// Why it is acceptable.
	Reason string `json:"reason"`
}

// File is a baseline and its source.
type File struct {
	NodeInfoBaseline
	Path string

	editor   *yamledit.Editor
	document *manifest.Document
}

const empty = "apiVersion: " + engine.APIVersion + "\nkind: " + input.KindBaseline + "\n"

// Open reads the baseline at path. With create set, a missing or blank file is
// an empty baseline. The names of the checks are those that may be accepted.
func Open(path string, checks []string, create bool) (*File, error) {
	f := &File{Path: path, editor: yamledit.Open(path)}
	text, err := os.ReadFile(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case create && (missing || err == nil && strings.TrimSpace(string(text)) == ""):
		f.editor = yamledit.Read(path, strings.NewReader(empty))
	case missing:
		f.editor.Diagnostics[0].Hint = "create it with --update-baseline"
	}
	if err := f.editor.Diagnostics.Err(); err != nil {
		return nil, err
	}

	documents := f.editor.Documents
	if len(documents) != 1 || documents[0].Kind != input.KindBaseline || documents[0].APIVersion != engine.APIVersion {
		at := diagnostic.Position{File: path}
		if len(documents) > 0 {
			at = documents[len(documents)-1].Locate(nil)
		}
		return nil, diagnostic.List{{
			Position: at, Message: "a baseline's file must hold one " + input.KindBaseline + ", and nothing else",
			Hint: "it starts with " + strings.ReplaceAll(strings.TrimSpace(empty), "\n", " and "),
		}}
	}
	f.document = documents[0]
	parsed, found := Parse(f.document, checks)
	if parsed == nil {
		return nil, found
	}
	f.NodeInfoBaseline = *parsed
	return f, nil
}

// Parse returns nil if the diagnostics hold an error.
func Parse(d *manifest.Document, checks []string) (*NodeInfoBaseline, diagnostic.List) {
	b, found := manifest.DecodeOwn[NodeInfoBaseline](d)
	if found.HasErrors() {
		return nil, found
	}
	checkGlob := func(glob string, at ...string) {
		if _, err := path.Match(glob, ""); err != nil {
			found = append(found, d.Fail(at, fmt.Sprintf("%q is not a valid glob", glob), `close each [, or escape it with \`))
		}
	}
	for i, a := range b.Approved {
		for field, globs := range map[string][]string{"namespaces": a.Namespaces, "attributes": a.Attributes, "derivedFrom": a.DerivedFrom} {
			if len(globs) == 0 && field != "derivedFrom" {
				found = append(found, d.Fail(engine.Path{"approved", strconv.Itoa(i), field}, "an approval needs "+field, `write ["*"] for all`))
			}
			for j, glob := range globs {
				checkGlob(glob, "approved", strconv.Itoa(i), field, strconv.Itoa(j))
			}
		}
	}
	for i, a := range b.Accepted {
		if !slices.Contains(checks, a.Check) {
			found = append(found, d.Fail(engine.Path{"accepted", strconv.Itoa(i), "check"}, fmt.Sprintf("unknown check %q", a.Check), spell.Hint(a.Check, checks)))
		}
		if strings.TrimSpace(a.Reason) == "" {
			found = append(found, d.Fail(engine.Path{"accepted", strconv.Itoa(i), "reason"}, "an accepted finding needs a reason", "say why, for the next reviewer"))
		}
		for field, glob := range map[string]string{"namespace": a.Namespace, "attribute": a.Attribute, "object": a.Object} {
			checkGlob(glob, "accepted", strconv.Itoa(i), field)
		}
	}
	if found.HasErrors() {
		return nil, found
	}
	return b, found
}

const special = `*?[\`

// Match reports whether name fits a shell-style glob, in which * matches slashes too.
func Match(glob, name string) bool {
	if !strings.ContainsAny(glob, special) {
		return glob == name
	}
	matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00")) // a bad glob matches nothing
	return matched
}

func matchAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Match(glob, name) })
}

// Approvals is the part of a baseline that concerns one namespace.
type Approvals []Approval

// For returns the approvals of a namespace.
func (b *NodeInfoBaseline) For(namespace string) Approvals {
	return slices.DeleteFunc(slices.Clone(b.Approved), func(a Approval) bool { return !matchAny(a.Namespaces, namespace) })
}

// Check reports whether an attribute is approved, and which of its inputs are not.
func (all Approvals) Check(attribute engine.Attribute, inputs []engine.Attribute) (approved bool, newInputs []engine.Attribute) {
	newInputs = slices.Clone(inputs)
	for _, a := range all {
		if matchAny(a.Attributes, string(attribute)) {
			approved = true
			newInputs = slices.DeleteFunc(newInputs, func(input engine.Attribute) bool { return matchAny(a.DerivedFrom, string(input)) })
		}
	}
	return approved, newInputs
}

// Accepts returns the reason for which a finding is accepted, if it is.
func (b *NodeInfoBaseline) Accepts(check, namespace, attribute, object string) (reason string, ok bool) {
	fits := func(glob, name string) bool { return glob == "" || Match(glob, name) }
	for _, a := range b.Accepted {
		if a.Check == check && fits(a.Namespace, namespace) && fits(a.Attribute, attribute) && fits(a.Object, object) {
			return a.Reason, true
		}
	}
	return "", false
}
