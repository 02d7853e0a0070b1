package load

import (
	"fmt"
	"io"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/manifest"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// Config says where objects come from.
type Config struct {
	// Files is the paths of -f, which may have objects of any kind. Each overlays the
	// cluster's object of the same name.
	Files []string
	// Exclusions leaves paths out of the folders of Files.
	Exclusions manifest.Exclusions
	// WholeFiles is more paths like those of Files, from which nothing is excluded.
	WholeFiles []string
	// AsRepository is true to read Files as a repository. Its kustomize overlays are built, and each
	// version of a Node or a Namespace counts. Otherwise the last version does, with a warning.
	AsRepository bool
	// EachOverlayAlone is true if several kustomizations may each give a policy of one name. Each is then
	// checked for errors, and the last counts.
	EachOverlayAlone bool
	// HasAllNamespaces is true if the files are to have every namespace, so that a workload in any other is a finding.
	HasAllNamespaces bool
	// ReportsOnce is true to compare a file with how deploy tools read it only the first time that the cache has it.
	ReportsOnce bool
	// OnlyOwn is true to pass over the files in folders that have nothing of nodeinfo's, since no decision will be made.
	OnlyOwn bool
	// Cache may be nil.
	Cache *Cache
	// Policies is the paths of -p. If there are any, they give the whole policy set.
	Policies []string
	// OldPolicies is the set to compare with, for [PoliciesCompared].
	OldPolicies []string
	// BaselineFile is the path of --baseline, which the command itself reads.
	BaselineFile string
	Stdin        io.Reader
	// Cluster is nil when no cluster may be contacted.
	Cluster *cluster.Client
	// Namespace is for the objects that name none.
	Namespace string
	// NamespaceIsChosen is true if the user has said so. Otherwise it is only a guess at where a repository's objects go.
	NamespaceIsChosen bool
	// NamespaceLabels, unless nil, is for the namespaces that have no object.
	NamespaceLabels map[string]string
	// Wanted picks workloads to keep although they do not use nodeinfo. It may be nil.
	Wanted func(workload.Ref) bool
	// RBAC is true to keep the ways around the policies: roles, their bindings, every workload's service account, and LabelCopies.
	RBAC bool
	// KeepSubmitted is true to set each workload's Submitted.
	KeepSubmitted bool
	// Progress is called for each object that is read, other than a policy. It may be nil.
	Progress func()
}

// loader fills an inventory.
type loader struct {
	*inventory.Inventory
	config Config
	cache  *Cache

	devices     deviceSet
	overlays    overlaySet
	deployed    deployedObjects
	built       builtPolicies
	projections projectionSources
	// hasListedNamespaces is true if the cluster has been asked for all that are of interest.
	hasListedNamespaces bool
	// keepsPlain is true to keep the workloads that ask for nothing, if there are projections.
	keepsPlain bool
	plain      plainObjects
	// inFiles has the objects that hide the cluster's of the same name, whether or not they were kept.
	inFiles map[workload.Ref]bool
	// decoding has the nodes and service account records that are still being decoded.
	decoding pipeline
}

func newLoader(config Config) *loader {
	inv := &inventory.Inventory{Objects: inventory.Objects{
		Workloads: inventory.NewWorkloadSet(), Plain: inventory.NewWorkloadSet(), KindsOfStamp: map[string][]string{},
	}}
	inv.Source = inventory.Source{
		Files: config.Files, Exclusions: config.Exclusions, BaselineFile: config.BaselineFile,
		AsRepository: config.AsRepository, Namespace: config.Namespace, NamespaceLabels: config.NamespaceLabels,
	}
	if config.Cluster != nil {
		inv.Cluster = &inventory.Cluster{Name: config.Cluster.Name}
	}
	l := &loader{Inventory: inv, config: config, cache: config.Cache, inFiles: map[workload.Ref]bool{}}
	if l.cache == nil {
		l.cache = NewCache()
	}
	return l
}

func (l *loader) report(problems ...diagnostic.Diagnostic) {
	l.Problems = append(l.Problems, problems...)
}

func (l *loader) warn(at diagnostic.Position, message, hint string) {
	l.report(diagnostic.Diagnostic{Position: at, Warning: true, Message: message, Hint: hint})
}

// warnReplaced warns that d takes the place of a different object of the same name, which came from origin.
// In a repository both count, and package conflict tells whether the difference matters.
func (l *loader) warnReplaced(d *manifest.Document, what, origin string) {
	if !l.AsRepository {
		l.warn(d.Locate(nil), fmt.Sprintf("%s is also in %s, and differs: this one counts", what, origin), "")
	}
}

// addObject takes any object but a policy or a projection. The kind is "" for one that classify does not know.
func (l *loader) addObject(kind string, d *manifest.Document) {
	if l.config.Progress != nil {
		l.config.Progress()
	}
	switch kind {
	case "Node":
		l.addNode(d)
	case "Namespace":
		l.addNamespace(d)
	case inventory.KindTest:
		l.Tests = append(l.Tests, d)
	case inventory.KindConfig:
		l.Configs = append(l.Configs, d)
	case inventory.KindBaseline:
		if !IsMarker(d) {
			l.Baselines = append(l.Baselines, d)
		}
	case "Role", "ClusterRole":
		if l.config.RBAC {
			l.addRole(kind, d)
		}
	case "RoleBinding", "ClusterRoleBinding":
		if l.config.RBAC {
			l.addBinding(kind, d)
		}
	case "RuntimeClass":
		l.addRuntimeClass(d)
	case "DeviceClass":
		l.addDeviceClass(d)
	case "ResourceSlice":
		l.addResourceSlice(d)
	default:
		d = workload.WithPlainData(d)
		if l.noteDeployObject(d) {
			return
		}
		l.addWorkloads(d)
		if l.config.RBAC && workload.IsKind(kind) {
			l.addAccountUse(kind, d)
		}
	}
}
