package input

import (
	"bytes"
	"io"
	"os"
	"regexp"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
)

// Skip returns a warning in place of a file's errors, and true, if the file can be left out.
// That is so if it was only found in a folder and shows no sign of affecting a result,
// like most of a Helm chart's templates.
func Skip(file manifest.File, problems diagnostic.List) (diagnostic.Diagnostic, bool) {
	if file.Named || !problems.HasErrors() || mayAffectResults(file.Path) {
		return diagnostic.Diagnostic{}, false
	}
	first := problems[0]
	return diagnostic.Diagnostic{
		Position: first.Position,
		Warning:  true,
		Message:  "skipped what could not be read: " + first.Message,
	}, true
}

// relevantText matches a mention of nodeinfo, a Node or a Namespace, or the rules of a policy.
var relevantText = regexp.MustCompile(`(?i)nodeinfo|kind"?:\s*["']?(?:node|namespace)|\b(?:deny|allow)"?:[^}]*\bexpression"?:`)

// mayAffectResults searches the text of a file that does not parse. It is true of one that cannot be read at all.
func mayAffectResults(path string) bool {
	const maxSearched = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSearched))
	if err != nil {
		return true
	}
	// Without its zero bytes, ASCII in UTF-16 or UTF-32 can be searched, even in a damaged file.
	return relevantText.Match(bytes.ReplaceAll(text, []byte{0}, nil))
}
