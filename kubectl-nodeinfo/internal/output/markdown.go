package output

import (
	"fmt"
	"io"
	"strings"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/audit"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// commentSize leaves room for an ending within GitHub's limit of 65,536 characters.
const commentSize = 60_000

// page is Markdown for a pull request comment.
type page struct {
	strings.Builder
	// left counts the rows that did not fit.
	left int
}

// markup holds what could start markup, a link, a mention or a table cell.
// Character references are text to every renderer, and go for table cells too.
var markup = func() *strings.Replacer {
	var pairs []string
	for _, c := range "\\`*_[]<>&|~$!" {
		pairs = append(pairs, string(c), fmt.Sprintf("&#%d;", c))
	}
	// These are found after parsing, so a zero-width space has to break them.
	return strings.NewReplacer(append(pairs, "@", "@&#8203;", "#", "#&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.")...)
}()

func prose(text string) string { return markup.Replace(terminal.Escape(text)) }

// code sets a name as code, unless something in it could end that.
func code(text string) string {
	if text = terminal.Escape(text); text == "" || strings.ContainsAny(text, "`|\\<>[") {
		return markup.Replace(text)
	}
	return "`" + text + "`"
}

func codes(names []string) string {
	const most = 10
	quoted := make([]string, len(names))
	for i, name := range names[:min(len(names), most)] {
		quoted[i] = code(name)
	}
	return plural.Some(quoted, most)
}

// table takes cells that are Markdown already.
func (p *page) table(title string, header []string, rows [][]string) {
	if p.Len() > commentSize {
		p.left += len(rows)
		return
	}
	fmt.Fprintf(p, "%s\n\n| %s |\n|%s\n", title, strings.Join(header, " | "), strings.Repeat(" --- |", len(header)))
	for _, row := range rows {
		if line := "| " + strings.Join(row, " | ") + " |\n"; p.Len()+len(line) <= commentSize {
			p.WriteString(line)
		} else {
			p.left++
		}
	}
	p.WriteString("\n")
}

func (p *page) blocks(blocks []block, header []string) {
	for i, b := range blocks {
		title := "**" + b.title(codes) + "**"
		if i > 0 && blocks[0].common {
			title += ", also"
		}
		for _, row := range b.rows {
			for j := range row {
				if header[j] == "Attribute" {
					row[j] = code(row[j])
				} else {
					row[j] = prose(row[j])
				}
			}
		}
		if len(b.rows) > 0 {
			p.table(title, header, b.rows)
		}
	}
}

func (p *page) writeTo(w io.Writer) error {
	if p.left > 0 {
		fmt.Fprintf(p, "%s did not fit in a comment. See them all with `-o wide`.\n", plural.Count(p.left, "more row"))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func writeAuditMarkdown(w io.Writer, report *audit.Report) error {
	p := &page{}
	fmt.Fprintf(p, "## nodeinfo audit\n\n%s.\n\n", summary(report))
	for _, skip := range skipsOf(report) {
		fmt.Fprintf(p, "- Not checked: %s\n", prose(skip))
	}
	p.WriteString("\n")

	all := audit.Grouped(report.Findings)
	for _, check := range audit.Checks {
		groups := ofCheck(all, check)
		var rows [][]string
		for i, g := range groups {
			fix := "as above"
			if i == 0 || groups[i-1].Fix != g.Fix {
				fix = prose(g.Fix)
			}
			rows = append(rows, []string{codes(g.Namespaces), prose(g.Message), code(g.Position.String()), fix})
		}
		if len(rows) > 0 {
			p.table(fmt.Sprintf("### %s: %s", check.Severity, check.Name), []string{"Namespaces", "Finding", "Where", "Fix"}, rows)
		}
	}
	if len(report.Exposures) > 0 {
		p.WriteString("<details><summary>Who sees what</summary>\n\n")
		p.blocks(exposureBlocks(report), []string{"Attribute", "Nodes", "Rules"})
		p.WriteString("</details>\n\n")
	}
	return p.writeTo(w)
}
