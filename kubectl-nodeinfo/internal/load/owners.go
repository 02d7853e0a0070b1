package load

import (
	"context"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// fetchOwners reads the built-in workloads above a pod, so that a report can name the one to restart, and knows their selectors.
// If one cannot be read, as a tenant may not, the chain of owners ends there.
func (l *loader) fetchOwners(ctx context.Context, pod *workload.Workload) {
	seen := map[workload.Ref]bool{}
	if l.Projections.Len() > 0 {
		l.config.Wanted = func(ref workload.Ref) bool { return seen[ref] }
	}
	for owner := pod.Owner; owner.IsBuiltIn() && !seen[owner]; owner = l.Objects.Workloads.Owners[owner] {
		seen[owner] = true
		if l.fetch(ctx, cluster.Query{Resource: owner.Resource(), Namespace: owner.Namespace, Name: owner.Name}) != nil {
			return
		}
	}
}
