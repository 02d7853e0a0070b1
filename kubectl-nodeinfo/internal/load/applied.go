package load

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// isComparedWithKubectl reports whether a file is read a second time, as kubectl would read it. That is so
// wherever policies are taken, except for what may be a cluster's dump in -f, which would cost too much.
func (r *fileReader) isComparedWithKubectl() bool {
	if r.filter.wholeSet {
		return true
	}
	return r.filter.policies && r.l.cache.isSmall(r.file)
}

// isSmall reports whether a file can be read twice, at little cost.
func (c *Cache) isSmall(file manifest.File) bool { return c.files.File(file.Path).IsSmall() }

// compareWithKubectl holds the policies that were read from a file to those that kubectl would apply from its
// text. One that only kubectl finds is an error, since it would reach a cluster unchecked. One that kubectl
// does not find gets a warning, and still counts, since it may be deployed in another way.
func (l *loader) compareWithKubectl(file manifest.File, text []byte, read []*manifest.Document) {
	if file.Unapplied {
		for _, d := range read {
			l.addUnapplied(d, "`kubectl apply -R` would not find this file",
				"end its name with .yaml, .yml or .json, in lower case, and do not reach it through a link to a folder")
		}
		return
	}
	if len(read) == 0 && !manifest.MaySpell(text, inventory.KindPolicy) {
		return
	}

	reading := l.cache.readAsKubectl(text)
	applied, kubectlErr := slices.Clone(reading.policies), reading.err
	for _, d := range read {
		i := slices.IndexFunc(applied, l.cache.readPolicy(d).content.equal)
		switch {
		case i >= 0:
			applied = slices.Delete(applied, i, i+1)
			if file.UnappliedByFlux {
				l.addUnappliedByFlux(d)
			}
		case kubectlErr != nil:
			warning := d.Fail(namePath, "`kubectl apply` would fail on this file, and not apply this policy", plainFormHint)
			warning.Warning = true
			l.report(warning)
		default:
			l.addUnapplied(d, "`kubectl apply` would not find it in this file", plainFormHint)
		}
	}
	for _, unread := range applied {
		l.report(diagnostic.Diagnostic{
			// kubectl's reader keeps no positions, so the error stands at the start of the file.
			Position: diagnostic.Position{File: file.Name(), Line: 1, Column: 1},
			Message:  fmt.Sprintf("`kubectl apply` would create a policy %q from this file that was not checked", unread.Metadata.Name),
			Hint:     "give the policy a document of its own: kubectl takes any object that has `items` for a list",
		})
	}
}

const plainFormHint = "save the file as UTF-8 with \\n or \\r\\n line endings, and give each policy " +
	"its own apiVersion, kind and document, after a line that has only ---"

// addUnapplied takes a policy that kubectl would leave out, and that counts since it may be deployed in another way.
func (l *loader) addUnapplied(d *manifest.Document, reason, hint string) {
	policy := unapplied(d, reason, hint)
	policy.Counts = true
	l.addUnappliedPolicy(policy)
}

func (l *loader) addUnappliedPolicy(policy inventory.UnappliedPolicy) {
	l.report(policy.Warning)
	l.Unapplied = append(l.Unapplied, policy)
}

func unapplied(d *manifest.Document, reason, hint string) inventory.UnappliedPolicy {
	content := contentOf(d.JSON)
	warning := d.Fail(namePath, fmt.Sprintf("policy %s would not be applied: %s", content.Metadata.Name, reason), hint)
	warning.Warning = true
	return inventory.UnappliedPolicy{
		Name:      content.Metadata.Name,
		Withholds: len(content.Spec.Deny) > 0 || len(content.Spec.Values) > 0,
		Warning:   warning,
	}
}

// kubectlReading is the policies that kubectl would apply from a file, and its error, if any.
type kubectlReading struct {
	policies []policyContent
	err      error
}

func (c *Cache) readAsKubectl(text []byte) kubectlReading {
	return remembered(c.applied, string(text), func() kubectlReading { return readAsKubectl(text) })
}

func readAsKubectl(text []byte) kubectlReading {
	objects, kubectlErr := manifest.ReadAsKubectl(text)
	var policies []policyContent
	for _, object := range objects {
		if object.GetKind() != inventory.KindPolicy {
			continue
		}
		if object.GetAPIVersion() != v1alpha1.APIVersion {
			kubectlErr = fmt.Errorf("no cluster serves a %s of apiVersion %q", inventory.KindPolicy, object.GetAPIVersion())
			continue
		}
		encoded, _ := object.MarshalJSON() // This cannot fail, since the object was decoded from JSON.
		policies = append(policies, contentOf(encoded))
	}
	return kubectlReading{policies: policies, err: kubectlErr}
}

// policyContent is the part of a policy that decisions depend on.
type policyContent struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec engine.PolicySpec `json:"spec"`
}

// trimmedStrings drops the line breaks that end a string. kubectl adds one to a file that lacks it, which
// lengthens a block of text on the last line, and changes the meaning of no expression.
var trimmedStrings = json.WithUnmarshalers(json.UnmarshalFunc(func(value []byte, text *string) error {
	err := json.Unmarshal(value, text)
	*text = strings.TrimRight(*text, "\n")
	return err
}))

// contentOf returns as much of a policy as decodes. [loader.addPolicy] reports what does not.
func contentOf(policy []byte) policyContent {
	var content policyContent
	_ = json.Unmarshal(policy, &content, trimmedStrings, jsontext.AllowDuplicateNames(true))
	return content
}

func (c policyContent) equal(other policyContent) bool { return reflect.DeepEqual(c, other) }

// addBystander takes an object of -p that is no policy. It leaves out what no cluster would accept.
func (l *loader) addBystander(d *manifest.Document) {
	if d.APIVersion == v1alpha1.APIVersion && d.Kind == inventory.KindTest {
		l.TestFolders = append(l.TestFolders, filepath.Dir(d.Locate(nil).File))
	}
	if d.Kind == "" || d.APIVersion == v1alpha1.APIVersion || d.Group() == "kustomize.config.k8s.io" {
		return
	}
	l.Bystanders = append(l.Bystanders, inventory.Bystander{
		Name: d.Kind + "/" + d.Metadata().Name, Position: d.Locate(nil),
		IsInput: d.Group() == "" && (d.Kind == "Namespace" || d.Kind == "Node"),
	})
}

func (l *loader) warnOfBystanders() {
	if caveat := l.Bystanders.Caveat(); caveat != "" {
		l.warn(l.Bystanders[0].Position, caveat, inventory.BystanderHint)
	}
}
