package output

import (
	"bytes"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// sarifBrackets keeps the brackets in a message from being read as a link.
var sarifBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// writeSARIF writes an audit for code scanning. Each check is a SARIF rule, an accepted
// finding is a suppressed result, and what was not checked is a notification.
func writeSARIF(w io.Writer, report *audit.Report, version string) error {
	driver := sarif.NewToolComponent().WithName("nodeinfo").WithVersion(version)
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(driver))
	run.WithColumnKind("unicodeCodePoints")
	for _, check := range audit.Checks {
		level := sarif.NewReportingConfiguration().WithLevel(string(check.Severity))
		run.AddRule(check.Name).WithDescription(check.Finds).WithDefaultConfiguration(level)
	}
	for _, group := range findingsWithAccepted(report) {
		run.AddResult(sarifResult(group))
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(true)
	for _, skip := range describeSkips(report) {
		message := sarifMessage(terminal.Escape("Not checked: " + skip))
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithMessage(message))
	}
	run.AddInvocation(invocation)

	log := sarif.NewReport()
	log.AddRun(run)
	var text bytes.Buffer
	if err := log.PrettyWrite(&text); err != nil {
		return err
	}
	text.WriteByte('\n')
	_, err := w.Write(text.Bytes())
	return err
}

func sarifResult(group audit.Group) *sarif.Result {
	result := sarif.NewRuleResult(group.Check).WithLevel(string(group.Severity)).WithMessage(sarifMessage(findingText(group)))
	if position := group.Position; position.Line > 0 {
		inFile := sarif.NewPhysicalLocation().
			WithArtifactLocation(sarif.NewSimpleArtifactLocation(fileURI(position.File))).
			WithRegion(sarif.NewRegion().WithStartLine(position.Line).WithStartColumn(position.Column))
		result.AddLocation(sarif.NewLocation().WithPhysicalLocation(inFile))
	} else if position.File != "" {
		// A position that has no line is the name of an object in a cluster.
		inCluster := sarif.NewLogicalLocation().WithName(terminal.Escape(position.File))
		result.AddLocation(sarif.NewLocation().AddLogicalLocation(inCluster))
	}
	if group.Reason != "" {
		result.AddSuppression(sarif.NewSuppression().WithKind("external").WithJustification(terminal.Escape(group.Reason)))
	}
	return result
}

// sarifMessage takes text that has been through [terminal.Escape].
func sarifMessage(text string) *sarif.Message {
	return sarif.NewTextMessage(sarifBrackets.Replace(text))
}

// repositoryPath writes a path as code hosts want it: with slashes, and relative
// to the working folder if it lies within that.
func repositoryPath(path string) string {
	if folder, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// fileURI returns a relative reference for a path within the working folder, and a file: URI for an absolute path elsewhere.
func fileURI(path string) string {
	uri := url.URL{Path: repositoryPath(path)}
	if filepath.IsAbs(uri.Path) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(uri.Path, "/") // A Windows path starts with its drive.
	}
	return uri.String()
}
