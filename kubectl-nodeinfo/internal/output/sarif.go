package output

import (
	"bytes"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// sarifText keeps brackets from being read as a link.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func writeSARIF(w io.Writer, report *audit.Report, version string) error {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("nodeinfo").WithVersion(version)))
	run.WithColumnKind("unicodeCodePoints")
	for _, check := range audit.Checks {
		run.AddRule(check.Name).WithDescription(check.Finds).WithDefaultConfiguration(sarif.NewReportingConfiguration().WithLevel(string(check.Severity)))
	}
	for _, g := range slices.Concat(audit.Grouped(report.Findings), audit.Grouped(report.Accepted)) {
		result := sarif.NewRuleResult(g.Check).WithLevel(string(g.Severity)).WithMessage(sarif.NewTextMessage(sarifText.Replace(sentence(g))))
		location := sarif.NewLocation()
		if p := g.Position; p.Line > 0 {
			location.WithPhysicalLocation(sarif.NewPhysicalLocation().
				WithArtifactLocation(sarif.NewSimpleArtifactLocation(fileURI(p.File))).
				WithRegion(sarif.NewRegion().WithStartLine(p.Line).WithStartColumn(p.Column)))
			result.AddLocation(location)
		} else if p.File != "" {
			result.AddLocation(location.AddLogicalLocation(sarif.NewLogicalLocation().WithName(terminal.Escape(p.File))))
		}
		if g.Reason != "" {
			result.AddSuppression(sarif.NewSuppression().WithKind("external").WithJustification(terminal.Escape(g.Reason)))
		}
		run.AddResult(result)
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(true)
	for _, skip := range skipsOf(report) {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithMessage(sarif.NewTextMessage(sarifText.Replace(terminal.Escape("Not checked: " + skip)))))
	}
	run.AddInvocation(invocation)

	log := sarif.NewReport()
	log.AddRun(run)
	var b bytes.Buffer
	if err := log.PrettyWrite(&b); err != nil {
		return err
	}
	_, err := w.Write(append(b.Bytes(), '\n'))
	return err
}

// workingPath writes a path as code hosts want it: with slashes, and relative
// to the working folder if it lies within that.
func workingPath(path string) string {
	if folder, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

func fileURI(path string) string {
	uri := url.URL{Path: workingPath(path)}
	if filepath.IsAbs(uri.Path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
