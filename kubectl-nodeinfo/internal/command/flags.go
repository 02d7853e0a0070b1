package command

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
)

// formatFlag is -o.
type formatFlag struct {
	output.Format
	choices []output.Format
}

var commonFormats = []output.Format{output.Table, output.Wide, output.JSON, output.YAML}

// add registers the flag, with the common formats and some more.
func (f *formatFlag) add(cmd *cobra.Command, more ...output.Format) {
	f.register(cmd, slices.Concat(commonFormats, more)...)
}

// register takes the first choice for the default.
func (f *formatFlag) register(cmd *cobra.Command, choices ...output.Format) {
	f.Format, f.choices = choices[0], choices
	cmd.Flags().VarP(f, "output", "o", "One of: "+strings.Join(f.names(), ", "))
	complete(cmd, "output", cobra.FixedCompletions(f.names(), cobra.ShellCompDirectiveNoFileComp))
}

func (f *formatFlag) names() []string {
	var names []string
	for _, format := range f.choices {
		names = append(names, string(format))
	}
	return names
}

func (f *formatFlag) String() string { return string(f.Format) }
func (f *formatFlag) Type() string   { return "FORMAT" }

func (f *formatFlag) Set(name string) error {
	if f.Format = output.Format(name); !slices.Contains(f.choices, f.Format) {
		return errors.New("use one of: " + strings.Join(f.names(), ", "))
	}
	return nil
}

// failOnFlag is --fail-on.
type failOnFlag struct{ warnings bool }

func (f *failOnFlag) add(cmd *cobra.Command) {
	cmd.Flags().Var(f, "fail-on", "Exit 1 from this severity up: error or warning")
	complete(cmd, "fail-on", cobra.FixedCompletions([]string{"error", "warning"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *failOnFlag) Type() string { return "SEVERITY" }

func (f *failOnFlag) String() string {
	if f.warnings {
		return "warning"
	}
	return "error"
}

func (f *failOnFlag) Set(severity string) error {
	if f.warnings = severity == "warning"; !f.warnings && severity != "error" {
		return errors.New("use error or warning")
	}
	return nil
}
