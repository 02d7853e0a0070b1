package input

import (
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Config says where objects come from.
type Config struct {
	// Files may hold anything. Their objects overlay the cluster's.
	Files []string
	// Policies, if given, is the whole policy set.
	Policies []string
	// OldPolicies is the set to compare with, for [PoliciesCompared].
	OldPolicies []string
	Stdin       io.Reader
	// Cluster is nil when no cluster may be contacted.
	Cluster *cluster.Client
	// Namespace is for the objects that name none.
	Namespace string
	// NamespaceLabels, unless nil, is for the namespaces that have no object.
	NamespaceLabels map[string]string
	// Wanted picks workloads to keep although they do not use nodeinfo. It may be nil.
	Wanted func(workload.Ref) bool
	// RBAC is true to keep roles and their bindings.
	RBAC bool
	// KeepSubmitted is true to set each workload's Submitted.
	KeepSubmitted bool
	// Progress hears of each object that is read. It may be nil.
	Progress func()
}

// Inventory holds the objects that a command works on. It does not change once
// [Load] or [ReadFiles] has returned it.
type Inventory struct {
	Config
	// Installation is zero unless [Needs] asks for it and there is a cluster.
	Installation cluster.Installation
	// ServerVersion is empty unless [Needs] asks for it and the cluster tells it.
	ServerVersion string
	Policies      Policies
	Access        Access
	// Before holds the old policies. It is nil but for [PoliciesCompared].
	Before *Policies
	// Unchecked holds the objects of unknown kinds that carry nodeinfo's keys.
	Unchecked []workload.Unchecked
	// Tests and Baselines are not decoded yet.
	Tests, Baselines []*manifest.Document
	// Masked holds the attributes that a snapshot has masked. It is nil if the files hold none.
	Masked map[engine.Attribute]bool
	// Targets holds the workloads that a [Target] picked.
	Targets []*workload.Workload
	// ForbiddenWorkloads and ForbiddenAccess list the resources that the cluster would not list.
	ForbiddenWorkloads, ForbiddenAccess []string
	// OnlyNamespace is set if [Needs.FallBackToNamespace] took effect, to the one whose workloads were listed.
	OnlyNamespace string

	diagnostics diagnostic.List
	nodes       objects[*workload.Node]
	namespaces  objects[*corev1.Namespace]
	// A workload that is not kept is nil here, and still overlays the cluster's.
	workloads objects[*workload.Workload]
	decoding  pipeline
}

// Diagnostics returns the problems that reading met. They include those of a workload
// only if it is a target, or [Needs.ValidWorkloads] checked it.
func (inv *Inventory) Diagnostics() diagnostic.List { return slices.Clone(inv.diagnostics) }
