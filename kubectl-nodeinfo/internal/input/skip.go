package input

import (
	"bytes"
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

// mayAffectResults searches the text of a file that does not parse. It is true of one that cannot be searched.
func mayAffectResults(path string) bool {
	text, ok := readForSearch(path)
	if !ok || manifest.MaySpell(text, kindPolicy) {
		return true
	}
	// The regular expression is slow, and the start of a file shows well enough what it is for.
	const maxMatched = 16 << 20
	start := text[:min(len(text), maxMatched)]
	// Without its zero bytes, ASCII in UTF-16 or UTF-32 can be searched, even in a damaged file.
	return relevantText.Match(bytes.ReplaceAll(start, []byte{0}, nil))
}

// fileMaySpellPolicy is false only for a file in which kubectl cannot find a policy.
func fileMaySpellPolicy(path string) bool {
	text, ok := readForSearch(path)
	return !ok || manifest.MaySpell(text, kindPolicy)
}

// readForSearch returns all of a file. It reports false if the file cannot be read, or is too large to keep in memory.
func readForSearch(path string) (text []byte, ok bool) {
	const maxSize = 256 << 20
	info, err := os.Stat(path)
	if err != nil || info.Size() > maxSize {
		return nil, false
	}
	text, err = os.ReadFile(path)
	return text, err == nil
}
