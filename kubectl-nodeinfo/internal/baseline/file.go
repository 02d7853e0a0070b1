package baseline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/spell"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
)

// File is a baseline and the text that it was read from.
type File struct {
	NodeInfoBaseline
	Path string

	editor   *yamledit.Editor
	document *manifest.Document

	approvals   *approvalIndex
	acceptances *acceptanceIndex
}

const (
	apiVersionLine = "apiVersion: " + engine.APIVersion
	kindLine       = "kind: " + input.KindBaseline
)

// Open reads the baseline at path. If create is true, a missing or blank file is an
// empty baseline. checks names the checks whose findings may be accepted.
func Open(path string, checks []string, create bool) (*File, error) {
	editor := openEditor(path, create)
	if err := editor.Diagnostics.Err(); err != nil {
		return nil, err
	}
	document, err := onlyBaseline(path, editor.Documents)
	if err != nil {
		return nil, err
	}
	parsed, problems := Parse(document, checks)
	if parsed == nil {
		return nil, problems
	}
	return &File{
		NodeInfoBaseline: *parsed,
		Path:             path,
		editor:           editor,
		document:         document,
		approvals:        newApprovalIndex(parsed.Approved),
		acceptances:      newAcceptanceIndex(parsed.Accepted),
	}, nil
}

// For returns the approvals that apply to a namespace.
func (f *File) For(namespace string) *Approvals { return f.approvals.of(namespace) }

// Accepts returns the reason for which a finding is accepted, if it is.
func (f *File) Accepts(check, namespace, attribute, object string) (reason string, ok bool) {
	acceptance := f.acceptances.find(check, namespace, attribute, object)
	if acceptance == nil {
		return "", false
	}
	return acceptance.Reason, true
}

func openEditor(path string, create bool) *yamledit.Editor {
	editor := yamledit.Open(path)
	text, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	blank := err == nil && strings.TrimSpace(string(text)) == ""
	if create && (missing || blank) {
		return yamledit.Read(path, strings.NewReader(apiVersionLine+"\n"+kindLine+"\n"))
	}
	if missing {
		editor.Diagnostics[0].Hint = "create it with --update-baseline"
	}
	return editor
}

// onlyBaseline returns a file's one document, which must be a baseline.
func onlyBaseline(path string, documents []*manifest.Document) (*manifest.Document, error) {
	if len(documents) == 1 && documents[0].Kind == input.KindBaseline && documents[0].APIVersion == engine.APIVersion {
		return documents[0], nil
	}
	at := diagnostic.Position{File: path}
	if len(documents) > 0 {
		at = documents[len(documents)-1].Locate(nil)
	}
	return nil, diagnostic.List{{
		Position: at,
		Message:  "a baseline's file must hold one " + input.KindBaseline + ", and nothing else",
		Hint:     "it starts with " + apiVersionLine + " and " + kindLine,
	}}
}

// Parse decodes and validates a baseline. The baseline is nil if the diagnostics have an error.
func Parse(d *manifest.Document, checks []string) (*NodeInfoBaseline, diagnostic.List) {
	baseline, problems := manifest.DecodeOwn[NodeInfoBaseline](d)
	if problems.HasErrors() {
		return nil, problems
	}
	v := validator{document: d, checks: checks, problems: problems}
	for i, approval := range baseline.Approved {
		v.validateApproval(strconv.Itoa(i), approval)
	}
	for i, acceptance := range baseline.Accepted {
		v.validateAcceptance(strconv.Itoa(i), acceptance)
	}
	v.validatePolicies(baseline.Policies)
	if v.problems.HasErrors() {
		return nil, v.problems
	}
	return baseline, v.problems
}

// validator collects the errors in a baseline that has been decoded.
type validator struct {
	document *manifest.Document
	checks   []string
	problems diagnostic.List
}

func (v *validator) fail(path engine.Path, message, hint string) {
	v.problems = append(v.problems, v.document.Fail(path, message, hint))
}

func (v *validator) validateApproval(index string, approval Approval) {
	const hint = `write ["*"] for all`
	path := func(field string) engine.Path { return engine.Path{"approved", index, field} }
	if len(approval.Namespaces) == 0 {
		v.fail(path("namespaces"), "an approval needs namespaces", hint)
	}
	if len(approval.Attributes) == 0 {
		v.fail(path("attributes"), "an approval needs attributes", hint)
	}
	v.validateGlobs(path("namespaces"), approval.Namespaces)
	v.validateGlobs(path("attributes"), approval.Attributes)
	v.validateGlobs(path("derivedFrom"), approval.DerivedFrom)
}

func (v *validator) validateAcceptance(index string, acceptance Acceptance) {
	path := func(field string) engine.Path { return engine.Path{"accepted", index, field} }
	if !slices.Contains(v.checks, acceptance.Check) {
		v.fail(path("check"), fmt.Sprintf("unknown check %q", acceptance.Check), spell.Hint(acceptance.Check, v.checks))
	}
	if strings.TrimSpace(acceptance.Reason) == "" {
		v.fail(path("reason"), "an accepted finding needs a reason", "say why, for the next reviewer")
	}
	v.validateGlob(path("namespace"), acceptance.Namespace)
	v.validateGlob(path("attribute"), acceptance.Attribute)
	v.validateGlob(path("object"), acceptance.Object)
}

func (v *validator) validateGlobs(path engine.Path, globs []string) {
	for i, glob := range globs {
		v.validateGlob(append(path, strconv.Itoa(i)), glob)
	}
}

func (v *validator) validateGlob(path engine.Path, glob string) {
	if !isValidGlob(glob) {
		v.fail(path, fmt.Sprintf("%q is not a valid glob", glob), `close each [, or escape it with \`)
	}
}
