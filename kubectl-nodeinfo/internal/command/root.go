package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

// errFindings ends a command that ran, and has printed what it found.
var errFindings = errors.New("findings")

func findingsIf(found bool) error {
	if found {
		return errFindings
	}
	return nil
}

// app is what all commands share.
type app struct {
	genericiooptions.IOStreams
	version string
	kube    *genericclioptions.ConfigFlags
	local   bool
	// log is standard error.
	log *terminal.Terminal
}

// Run runs one command, and returns its exit code: 0 if clean, 1 on findings,
// and 2 if it could not run.
func Run(ctx context.Context, version string, args []string, streams genericiooptions.IOStreams) int {
	a := &app{IOStreams: streams, version: version, kube: genericclioptions.NewConfigFlags(true), log: terminal.New(streams.ErrOut, false)}
	root := a.root()
	root.SetArgs(args)

	var found diagnostic.List
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	case errors.As(err, &found):
		a.log.Diagnostics(found)
	default:
		message, hint, _ := strings.Cut(err.Error(), "\n") // cobra's suggestions take more lines
		a.log.Diagnostics(diagnostic.List{{Message: message, Hint: strings.Join(strings.Fields(hint), " ")}})
	}
	return 2
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-nodeinfo",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl nodeinfo"},
		Short:       "Preview, test and audit which node attributes pods receive",
		Long: `Preview, test and audit which node attributes pods receive.

Commands read files given with -f and -p, on top of the current cluster unless
--local is set. All of kubectl's connection flags work here too.

Exit codes: 0 clean, 1 findings, 2 could not run.`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee `%s --help`", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	a.kube.AddFlags(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"namespace", "context"}, f.Name) // as in kubectl's own help
	})
	flags.Lookup("namespace").Usage = "Namespace to work on, and for objects that name none"
	flags.Lookup("context").Usage = "Kubeconfig context to use"
	flags.BoolVar(&a.local, "local", false, "Contact no cluster")

	root.AddCommand(a.preview(), a.test(), a.audit(), a.diff(), a.lint(), a.eval(), a.wire(), a.snapshot(), a.doctor(), a.versionCommand())
	return root
}
