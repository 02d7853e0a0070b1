package input

import (
	"context"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Load reads the files of config, and adds beneath their objects what needs asks
// of the cluster. Warnings are left in the inventory's Diagnostics.
//
// If the input is bad, the inventory is nil, and the error holds every problem in
// the files at once. If the input is good and fetching fails, the inventory holds
// what was read until then, for a command that can do with less.
func Load(ctx context.Context, config Config, needs Needs) (*Inventory, error) {
	inv := &Inventory{Config: config}
	// What admission does with a workload depends on the installation, so that comes first.
	if needs.Installation && inv.Cluster != nil {
		inv.Installation = inv.Cluster.Installation(ctx)
	}
	if needs.Target != nil {
		inv.Wanted = needs.Target.names
	}

	inv.readFiles()
	if inv.diagnostics.HasErrors() {
		return nil, slices.Concat(inv.diagnostics, workload.Problems(inv.Workloads()))
	}
	if needs.Policies == PoliciesInFiles {
		if err := inv.requirePolicies(); err != nil {
			return nil, err
		}
	}
	if needs.ValidWorkloads {
		if err := inv.checkWorkloads(inv.Workloads()); err != nil {
			return nil, err
		}
	}
	if needs.Target != nil {
		if err := inv.pickTargets(ctx, needs.Target); err != nil {
			return nil, err
		}
		needs.Nodes = inv.targetNodes(needs.Target)
		needs.Namespaces = inv.targetNamespaces(needs.Target)
	}
	return inv, inv.fetchNeeds(ctx, needs)
}

// checkWorkloads adds the workloads' problems to the inventory's, and fails if any is an error.
func (inv *Inventory) checkWorkloads(workloads []*workload.Workload) error {
	inv.diagnostics = append(inv.diagnostics, workload.Problems(workloads)...)
	return inv.diagnostics.Err()
}

func (inv *Inventory) requirePolicies() error {
	switch {
	case inv.Policies.Len() > 0:
		return nil
	case len(inv.Config.Policies) > 0:
		return fmt.Errorf("%w; what -p names holds none", ErrNoPolicies)
	case inv.Cluster != nil:
		return fmt.Errorf("%w; cluster %s has none", ErrNoPolicies, inv.Cluster.Name)
	}
	return ErrNoPolicies
}
