package command

import "github.com/spf13/cobra"

// newSetupCommands returns the commands that set nodeinfo up, and that check how it is set up.
func newSetupCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		newInstallCommand(a),
		newInitCommand(a),
		newSuggestCommand(a),
		newDoctorCommand(a),
		newVersionCommand(a),
	}
}
