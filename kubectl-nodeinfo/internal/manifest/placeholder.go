package manifest

import (
	"fmt"
	"regexp"
	"strings"

	"nodeinfo.dev/nodeinfo/engine"
)

// SubstituteHint is the fix for a placeholder that keeps something from being checked.
const SubstituteHint = "substitute it first, as with `flux envsubst` or `oc process`, and give the output with -f -"

// placeholder matches what some tool replaces before a manifest is applied.
var placeholder = regexp.MustCompile(strings.Join([]string{
	`\$\{\{[^}]*\}\}`,          // OpenShift and GitHub Actions
	`\$\{[^}]*\}`,              // Flux, envsubst and Terraform
	`\{\{.*?\}\}`,              // Helm and Jinja
	`\$\([\w.]+\)`,             // kustomize, Tekton and Azure Pipelines
	`#\{[^}]*\}#?`,             // Octopus Deploy
	`\$[A-Za-z_]\w*`,           // envsubst
	`^<[^<>]+>$`,               // a person
	`^__\w+__$|%\w+%+|@+\w+@+`, // sed
}, "|"))

// Placeholder returns the first placeholder in text, such as ${REPLICAS}, or "" if there is none.
// Use it on text that cannot be meant as it stands, since a command line may have the same form.
func Placeholder(text string) string {
	// Each form starts with one of these, and nearly all text has none.
	if !strings.ContainsAny(text, "${#<_%@") {
		return ""
	}
	return placeholder.FindString(text)
}

// Unsubstituted returns the error for a field that cannot be read because of a placeholder.
func Unsubstituted(path engine.Path, placeholder string) engine.Problem {
	return engine.Problem{
		Path:    path,
		Message: fmt.Sprintf("%s has the placeholder %s", path, placeholder),
		Hint:    SubstituteHint,
	}
}

// placeholderAround returns the placeholder that covers an offset in a text, or "" if none does.
func placeholderAround(text []byte, at int) string {
	const reach = 200
	start := max(at-reach, 0)
	near := text[start:min(at+reach, len(text))]
	for _, span := range placeholder.FindAllIndex(near, -1) {
		if span[0] <= at-start && at-start < span[1] {
			return string(near[span[0]:span[1]])
		}
	}
	return ""
}
