package command

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/wire"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/yamledit"
)

func (a *app) wire() *cobra.Command {
	var inputs inputFlags
	cmd := &cobra.Command{
		Use:   "wire -f PATH",
		Short: "Print manifests with the shorthand replaced by Downward API fields",
		Long: `Print manifests with the shorthand annotations replaced by plain Downward API
fields and the gate, as admission would add them. Such pods are admitted even
while the controller is down, and wait at the gate for their values.

Everything else is printed as it was, comments and order included.`,
		Example: `  # Wire a manifest on its way to the cluster
  kubectl nodeinfo wire -f kafka.yaml | kubectl apply -f -

  # Wire a rendered chart
  helm template ./chart | kubectl nodeinfo wire -f -`,
		RunE: func(_ *cobra.Command, args []string) error { return a.runWire(slices.Concat(inputs.files, args)) },
	}
	inputs.addFiles(cmd)
	return cmd
}

func (a *app) runWire(paths []string) error {
	if len(paths) == 0 {
		return errors.New("name the manifests with -f, or pipe them to -f -")
	}
	files, found := manifest.Find(paths)
	var texts [][]byte
	wired := 0
	for _, file := range files {
		result := wire.File(a.edit(file))
		if skipped, ok := input.Skip(file, result.Diagnostics); ok {
			found = append(found, skipped)
			continue
		}
		found, wired = append(found, result.Diagnostics...), wired+result.Wired
		if result.Objects > 0 {
			texts = append(texts, result.Text)
		} else if file.Named && !result.Diagnostics.HasErrors() {
			found = append(found, input.NoObjects(file))
		}
	}
	if found.HasErrors() {
		return found
	}
	a.log.Diagnostics(found)
	if len(texts) == 0 {
		return errors.New("there is no manifest to wire")
	}
	if _, err := a.Out.Write(wire.Join(texts)); err != nil {
		return err
	}
	a.log.Say("Wired %s.", plural.Count(wired, "workload"))
	return nil
}

func (a *app) edit(file manifest.File) *yamledit.Editor {
	if file.Path == manifest.Stdin {
		return yamledit.Read(file.Name(), a.In)
	}
	return yamledit.Open(file.Path)
}
