package output

import (
	"fmt"
	"slices"
	"strings"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// block is rows that some namespaces have in common.
type block struct {
	namespaces []string
	rows       [][]string
	// common marks the rows that every namespace has, which other blocks leave out.
	common bool
}

// blocksOf groups the namespaces whose rows are equal, largest group first.
func blocksOf(namespaces []string, rows map[string][][]string) []block {
	const separator = "\x00"
	var blocks []block
	index, holders := map[string]int{}, map[string]int{}
	for _, name := range namespaces {
		var key strings.Builder
		for _, row := range rows[name] {
			text := strings.Join(row, separator)
			holders[text]++
			key.WriteString(text + separator)
		}
		i, seen := index[key.String()]
		if !seen {
			i, index[key.String()], blocks = len(blocks), len(blocks), append(blocks, block{rows: rows[name]})
		}
		blocks[i].namespaces = append(blocks[i].namespaces, name)
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return len(b.namespaces) - len(a.namespaces) })
	if len(blocks) < 2 {
		return blocks
	}

	everywhere := func(row []string) bool { return holders[strings.Join(row, separator)] == len(namespaces) }
	common := block{namespaces, slices.DeleteFunc(slices.Clone(blocks[0].rows), func(row []string) bool { return !everywhere(row) }), true}
	if len(common.rows) == 0 {
		return blocks
	}
	for i := range blocks {
		blocks[i].rows = slices.DeleteFunc(blocks[i].rows, everywhere)
	}
	return slices.Insert(slices.DeleteFunc(blocks, func(b block) bool { return len(b.rows) == 0 }), 0, common)
}

// title names a block's namespaces, given how to list them.
func (b block) title(list func([]string) string) string {
	switch {
	case b.common && len(b.namespaces) > 2:
		return fmt.Sprintf("All %d namespaces", len(b.namespaces))
	case len(b.namespaces) == 1:
		return "Namespace " + list(b.namespaces)
	}
	return "Namespaces " + list(b.namespaces)
}

func printBlocks(t *terminal.Terminal, blocks []block, header []string) {
	const mostRows = 20
	shown := t.Limit(len(blocks), mostGroups)
	for i, b := range blocks[:shown] {
		title := b.title(func(names []string) string { return t.Names(names, t.Width()-len("Namespaces , also:")) })
		if i > 0 && blocks[0].common {
			title += ", also"
		}
		if t.Paragraph(0, terminal.Bold, title+":"); len(b.rows) == 0 {
			t.Paragraph(2, terminal.Plain, "nothing")
		}
		rows := b.rows[:t.Limit(len(b.rows), max(mostRows, 100/len(blocks)))]
		t.Table(2, header, rows)
		t.More(2, len(b.rows)-len(rows), "attribute")
		t.WriteLine("")
	}
	if shown < len(blocks) {
		t.More(0, len(blocks)-shown, "group")
		t.WriteLine("")
	}
}
