package terminal

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTable(t *testing.T) {
	const (
		path       = "/etc/nodeinfo/topology.kubernetes.io_zone"
		providerID = "aws:///us-east-2a/i-0123456789abcdef0"
	)
	for name, test := range map[string]struct {
		wide bool
		rows [][]string
		want []string
	}{
		"a table with no rows has no header either": {},
		"a table that fits has a line for each row": {
			rows: [][]string{{"ZONE", "a"}, {"REGION", ""}, {"", "b"}},
			want: []string{
				"  NAME    VALUE",
				"  ZONE    a",
				"  REGION",
				"          b",
			},
		},
		"wide characters line up": {
			rows: [][]string{{"東京都", "a"}, {"é", "b"}},
			want: []string{
				"  NAME    VALUE",
				"  東京都  a",
				"  é       b",
			},
		},
		"cells are escaped before they are measured": {
			rows: [][]string{{"\x1b[2J", "a\nb"}, {"x", "##[error]"}},
			want: []string{
				`  NAME     VALUE`,
				`  \x1b[2J  a\nb`,
				`  x        #\x23[error]`,
			},
		},
		"a long name and a long value each stay whole": {
			rows: [][]string{{path, providerID}, {"RACK", "r1"}},
			want: []string{
				"  NAME                          VALUE",
				"  " + path,
				"      " + providerID,
				"  RACK                          r1",
			},
		},
		"a cell wraps between words, and keeps its runs of spaces": {
			rows: [][]string{{"NOTE", "two  spaces,   then three, in a value that is too long for one line"}},
			want: []string{
				"  NAME  VALUE",
				"  NOTE  two  spaces,   then three, in a value that is too",
				"        long for one line",
			},
		},
		"a word that is wider than the screen is broken between characters": {
			rows: [][]string{{"CITY", strings.Repeat("京", 30)}},
			want: []string{
				"  NAME  VALUE",
				"  CITY",
				"      " + strings.Repeat("京", 27),
				"      " + strings.Repeat("京", 3),
			},
		},
		"a cell that is cut short says so": {
			rows: [][]string{{"BLOB", strings.Repeat("x", 1000)}},
			want: []string{
				"  NAME  VALUE",
				"  BLOB",
				strings.Repeat("      "+strings.Repeat("x", 54)+"\n", maxCellLines) + "      <more: -o wide>",
			},
		},
		"-o wide wraps nothing and cuts nothing": {
			wide: true,
			rows: [][]string{{"BLOB", strings.Repeat("x ", 500) + "end"}},
			want: []string{
				"  NAME  VALUE",
				"  BLOB  " + strings.Repeat("x ", 500) + "end",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			terminal := &Terminal{out: &got, width: 60, wide: test.wide}
			terminal.Table(2, []string{"NAME", "VALUE"}, test.rows)

			want := ""
			for _, line := range test.want {
				want += line + "\n"
			}
			if diff := cmp.Diff(want, got.String()); diff != "" {
				t.Errorf("the table differs (-want +got):\n%s", diff)
			}
		})
	}
}
