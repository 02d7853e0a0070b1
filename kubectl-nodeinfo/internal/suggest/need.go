package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

// maxNamed is how many workloads or rules a sentence names.
const maxNamed = 3

// need is an attribute that the workloads of one namespace ask for.
type need struct {
	subject
	// askers has at least one workload.
	askers []asker
	// before is the answer of the existing policies.
	before answer
	// refusal says why no rule is suggested, although one is missing. It is usually nil.
	refusal *obstacle
}

// subject tells one need from another.
type subject struct {
	namespace string
	attribute engine.Attribute
}

// asker is a workload that has a need.
type asker struct {
	*workload.Workload
	// title names the workload as its author knows it.
	title string
	ns    *engine.Namespace
	// nodes holds those that the workload could run on. It is empty if none of them is known.
	nodes []int
	// ask is the index of the need's attribute in the workload's request.
	ask int
}

func (a asker) requires() bool { return a.Request.Asks[a.ask].Required }

// titles names the first few askers.
func (n *need) titles() string {
	var titles []string
	for _, a := range n.askers {
		titles = append(titles, a.title)
	}
	return plural.Some(slices.Compact(titles), maxNamed)
}

func isValue(attribute engine.Attribute) bool { return attribute.Source() == "value" }

// findNeeds returns what the workloads ask for, in order of namespace and attribute.
func (s *suggester) findNeeds() ([]*need, error) {
	workloads := s.askingWorkloads()
	needs := map[subject]*need{}
	var askers []asker
	var problems []error
	for _, w := range workloads {
		a, err := s.newAsker(w)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		askers = append(askers, a)
		for i, ask := range w.Request.Asks {
			key := subject{namespace: w.Namespace, attribute: ask.Attribute}
			if needs[key] == nil {
				needs[key] = &need{subject: key}
			}
			a.ask = i
			needs[key].askers = append(needs[key].askers, a)
		}
	}
	if err := diagnostic.Join(problems...); err != nil {
		return nil, err
	}
	s.reportNotChecked(askers)

	return slices.SortedFunc(maps.Values(needs), func(a, b *need) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.attribute, b.attribute))
	}), nil
}

// askingWorkloads returns the workloads that a policy could give something, and reports on those that none could.
// Pods and their owners count as one workload.
func (s *suggester) askingWorkloads() []*workload.Workload {
	isIrrelevant := func(w *workload.Workload) bool {
		asks := w.Asks() || w.Problems.HasErrors()
		return !asks || !s.covers(w.Namespace) || w.Static || w.Finished() || s.Inventory.IsRetired(w)
	}
	request := func(w *workload.Workload) string { return fmt.Sprint(w.Request.Asks) }
	relevant := s.Inventory.OnePerOwner(slices.DeleteFunc(s.Inventory.Workloads(), isIrrelevant), request)
	s.report.Workloads = len(relevant)

	var asking []*workload.Workload
	for _, w := range relevant {
		blocked := beyondPolicy(w)
		if blocked == nil {
			asking = append(asking, w)
			continue
		}
		message := fmt.Sprintf("nothing is suggested for %s in namespace %s: %s", w.Title(), w.Namespace, blocked.reason)
		s.addFinding(diagnostic.Diagnostic{Position: w.Position, Message: message, Hint: blocked.fix})
	}
	return asking
}

func (s *suggester) covers(namespace string) bool {
	return s.Namespace == "" || namespace == s.Namespace
}

// beyondPolicy returns the reason why no policy could give a workload anything, or nil if there is none.
func beyondPolicy(w *workload.Workload) *obstacle {
	switch {
	case w.Problems.HasErrors():
		return &obstacle{reason: "its pods are refused: " + w.Problems.FirstError().Message, fix: w.Problems.FirstError().Hint}
	case !w.Served:
		return &obstacle{
			reason: "nodeinfo does not serve that namespace",
			fix:    "move it, or take the namespace out of the chart's excludeNamespaces",
		}
	case w.Unwired():
		return &obstacle{reason: "its shorthand was never wired", fix: "delete the pod, so that it is admitted again"}
	}
	return nil
}

// newAsker fails, with a [diagnostic.List], if the workload's namespace is not known well enough to decide for it.
func (s *suggester) newAsker(w *workload.Workload) (asker, error) {
	if w.NamespaceIsPlaceholder() {
		return asker{}, diagnostic.List{inventory.PlaceholderNamespace(w)}
	}
	// The name will stand in an expression, and in a policy's name.
	if len(validation.IsDNS1123Label(w.Namespace)) > 0 {
		message := fmt.Sprintf("%s is in the namespace %q, and no namespace can be named so", w.Title(), w.Namespace)
		return asker{}, diagnostic.List{{Position: w.Position, Message: message, Hint: "use lower-case letters, digits and '-'"}}
	}
	ns, err := s.Inventory.NamespaceFor(&s.Inventory.Policies, w.Namespace)
	if err != nil {
		return asker{}, err
	}
	return asker{
		Workload: w,
		title:    s.Inventory.TopLabel(w).Title(),
		ns:       cmp.Or(s.Inventory.VersionBeside(w), ns),
		nodes:    s.nodesOf(w),
	}, nil
}

// nodesOf returns the node that a workload names, or else those that it fits.
func (s *suggester) nodesOf(w *workload.Workload) []int {
	placement := w.Placement()
	if nodes, isKnown := s.fitting[placement.Key()]; isKnown {
		return nodes
	}
	fits := placement.Fits
	if name := w.Pod.Spec.NodeName; name != "" {
		fits = func(node *workload.Node) bool { return node.Name() == name }
	}
	var nodes []int
	for i, node := range s.nodes {
		if fits(node) {
			nodes = append(nodes, i)
		}
	}
	s.fitting[placement.Key()] = nodes
	return nodes
}
