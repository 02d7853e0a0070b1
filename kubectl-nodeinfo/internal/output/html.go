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

// matrixRow is namespaces that see the same.
type matrixRow struct {
	Namespaces []string     `json:"namespaces"`
	Cells      []matrixCell `json:"cells"`
}

type matrixCell struct {
	Attribute   engine.Attribute   `json:"attribute"`
	Nodes       int                `json:"nodes"`
	Rules       []string           `json:"rules"`
	DerivedFrom []engine.Attribute `json:"derivedFrom,omitempty"`
}

type pageData struct {
	Rows     []matrixRow   `json:"rows"`
	Rules    []audit.Rule  `json:"rules"`
	Findings []audit.Group `json:"findings"`
}

func writeHTML(w io.Writer, report *audit.Report) error {
	cells := map[string][]matrixCell{}
	for _, e := range report.Exposures {
		cells[e.Namespace] = append(cells[e.Namespace], matrixCell{e.Attribute, e.Nodes, e.Rules, e.DerivedFrom})
	}
	data := pageData{Rules: report.Rules, Findings: slices.Concat(audit.Grouped(report.Findings), audit.Grouped(report.Accepted))}
	index := map[string]int{}
	for _, name := range report.Namespaces {
		key := fmt.Sprintf("%#v", cells[name])
		i, seen := index[key]
		if !seen {
			i, index[key], data.Rows = len(data.Rows), len(data.Rows), append(data.Rows, matrixRow{Cells: cells[name]})
		}
		data.Rows[i].Namespaces = append(data.Rows[i].Namespaces, name)
	}

	page, err := template.New("").Parse(pageHTML)
	if err != nil {
		return err
	}
	var skipped []string
	for _, skip := range skipsOf(report) {
		skipped = append(skipped, terminal.Escape(skip))
	}
	// The page's policy lets only this script run, and nothing load.
	hash := sha256.Sum256([]byte(pageScript))
	var b bytes.Buffer
	err = page.Execute(&b, struct {
		Summary, ScriptHash string
		Skipped             []string
		Data                pageData
		Script              template.JS
	}{summary(report), base64.StdEncoding.EncodeToString(hash[:]), skipped, data, template.JS(pageScript)})
	if err == nil {
		_, err = visibleWriter{w}.Write(b.Bytes())
	}
	return err
}
