package command

import (
	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/terminal"
)

type versionReport struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Version    string `json:"version"`
}

func (a *app) versionCommand() *cobra.Command {
	var format formatFlag
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return output.Write(a.Out, format.Format, &versionReport{engine.APIVersion, "Version", a.version}, func(t *terminal.Terminal, r *versionReport) {
				t.Say("kubectl nodeinfo %s (%s)", r.Version, r.APIVersion)
			})
		},
	}
	format.add(cmd)
	return cmd
}
