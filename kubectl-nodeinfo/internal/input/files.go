package input

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// role says what to take from a file.
type role struct{ objects, policies, tests bool }

// ReadFiles reads the files of config, and nothing from its cluster. Unlike [Load],
// it leaves errors in the inventory's Diagnostics, for a caller that reports on them.
func ReadFiles(config Config) *Inventory {
	inv := &Inventory{Config: config}
	inv.readFiles()
	return inv
}

func (inv *Inventory) readFiles() {
	policyFiles, found := manifest.Find(inv.Config.Policies)
	files, more := manifest.Find(inv.Files)
	inv.diagnostics = slices.Concat(found, more)

	ignored := 0
	for _, file := range files {
		i := slices.IndexFunc(policyFiles, func(f manifest.File) bool { return f.Real == file.Real })
		takes := role{objects: true, policies: i >= 0 || len(inv.Config.Policies) == 0}
		if i >= 0 {
			policyFiles = slices.Delete(policyFiles, i, i+1)
		}
		if policies := inv.read(file, takes); !takes.policies {
			ignored += policies
		}
	}
	for _, file := range policyFiles {
		inv.read(file, role{policies: true})
	}
	if ignored > 0 {
		inv.warn(diagnostic.Position{}, plural.Count(ignored, "policy")+" in -f left out, since -p gives the whole set", "")
	}
}

// FindTests returns the tests in paths, and leaves all else there unread.
func FindTests(paths []string) ([]*manifest.Document, diagnostic.List) {
	files, found := manifest.Find(paths)
	inv := &Inventory{diagnostics: found}
	for _, file := range files {
		inv.read(file, role{tests: true})
	}
	return inv.Tests, inv.diagnostics
}

func (inv *Inventory) warn(at diagnostic.Position, message, hint string) {
	inv.diagnostics = append(inv.diagnostics, diagnostic.Diagnostic{Position: at, Message: message, Hint: hint, Warning: true})
}

// read returns how many policies the file holds.
func (inv *Inventory) read(file manifest.File, takes role) (policies int) {
	text := inv.Stdin
	if file.Path != manifest.Stdin {
		opened, err := os.Open(file.Path)
		if err != nil {
			inv.diagnostics = append(inv.diagnostics, diagnostic.FileError(file.Path, err))
			return 0
		}
		defer opened.Close()
		text = opened
	}

	before, known, others := len(inv.diagnostics), 0, 0
	var unreadable diagnostic.List
	result := manifest.Read(file.Name(), text, func(d *manifest.Document) {
		kind, problem := classify(d)
		switch {
		case problem != nil:
			unreadable = append(unreadable, *problem)
		case kind == kindPolicy:
			if policies++; takes.policies {
				inv.addPolicy(d)
			}
		case takes.objects || takes.tests && kind == KindTest:
			inv.add(kind, d)
		case takes.policies && (kind == "Node" || kind == "Namespace"):
			others++
		}
		if d.Kind != "" {
			known++
		}
	})
	inv.decoding.drainTo(0)
	unreadable = append(result.Diagnostics, unreadable...)
	if skipped, ok := Skip(file, unreadable); ok {
		inv.diagnostics = append(inv.diagnostics, skipped)
		return policies
	}
	inv.diagnostics = append(inv.diagnostics, unreadable...)

	at := diagnostic.Position{File: file.Name()}
	switch {
	case !file.Named || inv.diagnostics[before:].HasErrors():
	case takes == (role{policies: true}) && policies == 0 && result.Lists == 0:
		inv.diagnostics = append(inv.diagnostics, diagnostic.Diagnostic{Position: at, Message: "this holds no NodeInfoPolicy", Hint: "other objects go with -f"})
	case known+result.Lists == 0:
		inv.diagnostics = append(inv.diagnostics, NoObjects(file))
	case others > 0:
		inv.warn(at, fmt.Sprintf("-p takes only policies, so %s here went unused", plural.Count(others, "object")), "give the file with -f too")
	}
	return policies
}

// NoObjects is the error for a file that was named, and holds nothing.
func NoObjects(file manifest.File) diagnostic.Diagnostic {
	return diagnostic.Diagnostic{
		Position: diagnostic.Position{File: file.Name()},
		Message:  "this holds no Kubernetes object", Hint: "give manifests, or the output of `kubectl get ... -o yaml`",
	}
}

var telltale = regexp.MustCompile(`(?i)nodeinfo|kind"?:\s*["']?(?:node|namespace)|\b(?:deny|allow)"?:[^}]*\bexpression"?:`)

// Skip returns a warning in place of a file's errors, if it was only found in a
// folder and shows no sign of mattering, as most of a chart's templates.
func Skip(file manifest.File, found diagnostic.List) (diagnostic.Diagnostic, bool) {
	const searched = 16 << 20
	if file.Named || !found.HasErrors() {
		return diagnostic.Diagnostic{}, false
	}
	opened, err := os.Open(file.Path)
	if err != nil {
		return diagnostic.Diagnostic{}, false
	}
	defer opened.Close()
	text, err := io.ReadAll(io.LimitReader(opened, searched))
	text = bytes.ReplaceAll(text, []byte{0}, nil) // enough to search UTF-16
	warning := diagnostic.Diagnostic{Position: found[0].Position, Warning: true, Message: "skipped what could not be read: " + found[0].Message}
	return warning, err == nil && !telltale.Match(text)
}

// add takes any object but a policy.
func (inv *Inventory) add(kind string, d *manifest.Document) {
	if inv.Progress != nil {
		inv.Progress()
	}
	switch kind {
	case "Node":
		inv.addNode(d)
	case "Namespace":
		inv.addNamespace(d)
	case KindTest:
		inv.Tests = append(inv.Tests, d)
	case KindBaseline:
		inv.Baselines = append(inv.Baselines, d)
	case "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding":
		if inv.RBAC {
			inv.addAccess(kind, d)
		}
	case "":
		if unchecked, ok := workload.FindUnchecked(d, inv.Namespace); ok {
			inv.Unchecked = append(inv.Unchecked, unchecked)
		}
	default:
		inv.addWorkload(kind, d)
	}
}

// replaced warns that d stands in for a different object of the same name.
func (inv *Inventory) replaced(d *manifest.Document, what, origin string) {
	inv.warn(d.Locate(nil), fmt.Sprintf("%s is also in %s, and differs: this one counts", what, origin), "")
}
