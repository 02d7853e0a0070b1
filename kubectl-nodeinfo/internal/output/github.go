package output

import (
	"fmt"
	"io"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

var (
	gitHubData     = strings.NewReplacer("%", "%25")
	gitHubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub prints workflow commands. Escape has left no line break to encode.
func writeGitHub(w io.Writer, report *audit.Report) error {
	var b strings.Builder
	for _, g := range audit.Grouped(report.Findings) {
		place := ""
		if p := g.Position; p.Line > 0 {
			place = fmt.Sprintf("file=%s,line=%d,col=%d,", gitHubProperty.Replace(terminal.Escape(workingPath(p.File))), p.Line, p.Column)
		}
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", g.Severity, place, g.Check, gitHubData.Replace(sentence(g)))
	}
	if skips := skipsOf(report); len(skips) > 0 {
		fmt.Fprintf(&b, "::notice title=Not checked::%s\n", gitHubData.Replace(terminal.Escape(strings.Join(skips, "; "))))
	}
	_, err := io.WriteString(w, b.String()+summary(report)+"\n")
	return err
}
