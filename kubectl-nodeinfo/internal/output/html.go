package output

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.js
	pageScript string
)

// matrixRow is one row of the page's matrix: some namespaces that see the same.
type matrixRow struct {
	Namespaces []string     `json:"namespaces"`
	Cells      []matrixCell `json:"cells"`
	// Bypass is true if the namespaces can see more than their cells, without asking nodeinfo.
	Bypass bool `json:"bypass,omitzero"`
}

// matrixCell is an [audit.Exposure] without its namespace.
type matrixCell struct {
	Attribute   engine.Attribute   `json:"attribute"`
	Nodes       int                `json:"nodes"`
	Rules       []string           `json:"rules"`
	DerivedFrom []engine.Attribute `json:"derivedFrom,omitempty"`
}

// scriptData is what page.js reads, as JSON.
type scriptData struct {
	Rows     []matrixRow   `json:"rows"`
	Rules    []audit.Rule  `json:"rules"`
	Findings []audit.Group `json:"findings"`
}

// pageFields is what the template in page.html is filled in with.
type pageFields struct {
	Summary    string
	Provenance string
	Skipped    []string
	Data       scriptData
	Script     template.JS
	// ScriptHash goes in the page's Content-Security-Policy, which lets only this script run, and nothing load.
	ScriptHash string
}

// writeHTML writes an audit as one page that needs no other file.
func writeHTML(w io.Writer, report *audit.Report) error {
	page, err := template.New("").Parse(pageHTML)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(pageScript))
	fields := pageFields{
		Summary:    auditSummary(report),
		Provenance: terminal.Escape(describeProvenance(report.Provenance)),
		Data:       scriptData{Rows: matrixRows(report), Rules: report.Rules, Findings: findingsWithAccepted(report)},
		Script:     template.JS(pageScript),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	for _, skip := range describeSkips(report) {
		fields.Skipped = append(fields.Skipped, terminal.Escape(skip))
	}
	var text bytes.Buffer
	if err := page.Execute(&text, fields); err != nil {
		return err
	}
	_, err = w.Write(escapeQuoted(text.Bytes()))
	return err
}

// matrixRows returns one row for each set of namespaces that see the same. Those with a bypass come first.
func matrixRows(report *audit.Report) []matrixRow {
	cells := map[string][]matrixCell{}
	for _, exposure := range report.Exposures {
		cells[exposure.Namespace] = append(cells[exposure.Namespace], matrixCell{
			Attribute:   exposure.Attribute,
			Nodes:       exposure.Nodes,
			Rules:       exposure.Rules,
			DerivedFrom: exposure.DerivedFrom,
		})
	}
	bypassing := report.Bypassing()
	var rows []matrixRow
	indexByKey := map[string]int{}
	for _, name := range report.Namespaces {
		_, bypass := slices.BinarySearch(bypassing, name)
		key := fmt.Sprintf("%t %#v", bypass, cells[name])
		i, seen := indexByKey[key]
		if !seen {
			i = len(rows)
			indexByKey[key] = i
			rows = append(rows, matrixRow{Cells: cells[name], Bypass: bypass})
		}
		rows[i].Namespaces = append(rows[i].Namespaces, name)
	}
	withBypass := slices.DeleteFunc(slices.Clone(rows), func(row matrixRow) bool { return !row.Bypass })
	others := slices.DeleteFunc(rows, func(row matrixRow) bool { return row.Bypass })
	return slices.Concat(withBypass, others)
}
