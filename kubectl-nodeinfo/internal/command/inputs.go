package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"

	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

// inputFlags say where objects come from.
type inputFlags struct {
	files, policies []string
	namespaceLabels labelsFlag
	allNamespaces   bool
}

func (f *inputFlags) addFiles(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.files, "filename", "f", nil, "Manifests or dumps: a `PATH` to a file or folder, or - (repeatable)")
	// Folders are always searched at any depth, but kubectl's users type this.
	cmd.Flags().BoolP("recursive", "R", true, "")
	cmd.Flags().Lookup("recursive").Hidden = true
}

func (f *inputFlags) addPolicies(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.policies, "policy", "p", nil, "The whole policy set, in place of the cluster's: a `PATH` (repeatable)")
}

func (f *inputFlags) addNamespaceLabels(cmd *cobra.Command) {
	cmd.Flags().Var(&f.namespaceLabels, "namespace-labels", "Labels for namespaces that have no Namespace object")
}

// addAll registers every input flag.
func (f *inputFlags) addAll(cmd *cobra.Command) {
	f.addFiles(cmd)
	f.addPolicies(cmd)
	f.addNamespaceLabels(cmd)
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Cover every namespace")
}

// labelsFlag is nil until it is given. Given as "", it says that there are no labels.
type labelsFlag map[string]string

func (f *labelsFlag) String() string { return labels.Set(*f).String() }
func (f *labelsFlag) Type() string   { return "K=V,..." }

func (f *labelsFlag) Set(text string) error {
	set, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return fmt.Errorf("write key=value pairs with commas between: %w", err)
	}
	*f = labelsFlag(labels.Merge(labels.Set(*f), set))
	return nil
}

// chosenNamespace returns -n, which may be empty.
func (a *app) chosenNamespace(f *inputFlags) string {
	if f.allNamespaces {
		return ""
	}
	return *a.kube.Namespace
}

// config resolves the flags. It does not contact the cluster yet.
func (a *app) config(f *inputFlags) (input.Config, error) {
	config := input.Config{Files: f.files, Policies: f.policies, Stdin: a.In, NamespaceLabels: f.namespaceLabels, Namespace: *a.kube.Namespace}
	if config.Namespace != "" && len(validation.IsDNS1123Label(config.Namespace)) > 0 {
		return config, fmt.Errorf("-n %q is not a valid namespace name: use lower-case letters, digits and '-'", config.Namespace)
	}
	loader := a.kube.ToRawKubeConfigLoader()
	if config.Namespace == "" {
		// A kubeconfig that does not load is reported below, if it is needed.
		current, _, _ := loader.Namespace()
		config.Namespace = cmp.Or(current, "default")
	}
	if a.local {
		return config, nil
	}

	raw, err := loader.RawConfig()
	if err != nil {
		return config, err
	}
	// With no configuration at all, client-go would try localhost:8080.
	name := cmp.Or(*a.kube.APIServer, *a.kube.ClusterName, *a.kube.Context, raw.CurrentContext)
	noCluster := errors.New("no cluster is configured\nadd --local to work on files alone, or choose a cluster with --context or --kubeconfig")
	if name == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return config, noCluster
	}
	rest, err := a.kube.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) {
		return config, noCluster
	} else if err != nil {
		return config, err
	}
	config.Cluster, err = cluster.NewClient(cmp.Or(name, rest.Host), rest)
	return config, err
}

// load resolves the flags, and reads what a command needs. See [input.Load] for its errors.
func (a *app) load(ctx context.Context, f *inputFlags, needs input.Needs) (*input.Inventory, error) {
	config, err := a.config(f)
	if err != nil {
		return nil, err
	}
	return input.Load(ctx, config, needs)
}

// surveyNeeds is for a command that decides on every node, for one namespace or, if that is empty, for all.
func surveyNeeds(namespace string) input.Needs {
	namespaces := input.All()
	if namespace != "" {
		namespaces = input.Named(namespace)
	}
	return input.Needs{Installation: true, ValidWorkloads: true, Nodes: input.All(), Namespaces: namespaces, Workloads: namespaces}
}

// announce prints the warnings that reading met, and where the inputs came from.
func (a *app) announce(inv *input.Inventory) {
	a.log.Diagnostics(inv.Diagnostics())
	a.sayOrigins(inv.Origins())
}

func (a *app) sayOrigins(origins []string) {
	lead := "Using"
	for _, origin := range origins {
		a.log.Say("%-5s %s", lead, origin)
		lead = ""
	}
}
