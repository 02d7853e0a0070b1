package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"nodeinfo.dev/nodeinfo/internal/offer"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/diagnostic"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/inventory"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/output"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/preview"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/workload"
)

var errListTooLong = errors.New("the namespace is offered more than the controller lists, so a required attribute was not checked\n" +
	"ask an administrator to run this preview")

// runAsTenant is for a user who may not read all that a decision needs. It shows what an
// existing pod was given, or else checks the workloads against what the controller offers.
func (c *previewCommand) runAsTenant(ctx context.Context, inv *inventory.Inventory, selector workload.Selector, forbidden error) error {
	c.stderr.Diagnostics(inv.Problems)
	client, err := c.newClient()
	if err != nil {
		return err
	}
	namesOnePod := selector.Name != "" && len(inv.Targets) == 1 && inv.Targets[0].Exists
	if selector.Name == "" {
		inv.Targets = c.withoutUncovered(ctx, client, inv.Targets)
	}
	switch {
	case c.baselinePath != "":
		return fmt.Errorf("%w\nwithout that right, leave out --baseline, or add --local", forbidden)
	case namesOnePod:
		return c.observePod(ctx, client, inv, inv.Targets[0])
	case len(inv.Targets) == 0:
		return fmt.Errorf("%w\nwithout that right, `list` still shows what the namespace may ask for, "+
			"and `preview pod/NAME` what a pod was given", forbidden)
	case len(c.nodes) > 0 || len(c.inputs.policies) > 0 || inv.Policies.Len() > 0:
		// The controller answers for its own policies on all nodes, which is not what was asked.
		return fmt.Errorf("%w\nwithout that right, leave out --node and any policies, "+
			"to check the request against what the cluster offers now", forbidden)
	}
	return c.checkOffers(ctx, client, inv)
}

// withoutUncovered leaves out the workloads that ask for nothing, unless the controller says that a projection gives them something.
func (c *previewCommand) withoutUncovered(ctx context.Context, client *cluster.Client, workloads []*workload.Workload) []*workload.Workload {
	lists := map[string]offer.List{}
	return slices.DeleteFunc(workloads, func(w *workload.Workload) bool {
		if w.UsesNodeinfo() {
			return false
		}
		if _, isAsked := lists[w.Namespace]; !isAsked {
			var err error
			if lists[w.Namespace], err = client.Offers(ctx, w.Namespace); err != nil {
				c.stderr.Say("It is not known what projections give in namespace %s: %v", w.Namespace, err)
			}
		}
		return len(preview.CheckOffers(w, lists[w.Namespace]).Projected) == 0
	})
}

func (c *previewCommand) observePod(ctx context.Context, client *cluster.Client, inv *inventory.Inventory, pod *workload.Workload) error {
	result := preview.Observe(inv, pod, func() (offer.List, error) { return client.Offers(ctx, pod.Namespace) })
	report := preview.NewReport([]preview.Result{result})
	if err := output.Write(c.Out, c.format.value, report, output.Preview); err != nil {
		return err
	}
	return findingsIf(report.Unmet())
}

// checkOffers goes on after a workload that cannot be checked, so that all problems show at once.
func (c *previewCommand) checkOffers(ctx context.Context, client *cluster.Client, inv *inventory.Inventory) error {
	var results []preview.OfferResult
	var problems diagnostic.List
	// A namespace has a nil list once asking for it has failed.
	lists := map[string]*offer.List{}
	for _, w := range inv.Targets {
		if w.NamespaceIsPlaceholder() {
			problems = append(problems, inventory.PlaceholderNamespace(w))
			continue
		}
		if _, isAsked := lists[w.Namespace]; !isAsked {
			lists[w.Namespace] = nil
			if offered, err := client.Offers(ctx, w.Namespace); err != nil {
				problems = append(problems, asDiagnostics(err)...)
			} else {
				lists[w.Namespace] = &offered
			}
		}
		if offered := lists[w.Namespace]; offered != nil {
			results = append(results, preview.CheckOffers(w, *offered))
		}
	}
	if len(results) == 0 {
		return problems.Err()
	}

	report := preview.NewOfferReport(results)
	if err := output.Write(c.Out, c.format.value, report, output.OfferPreview); err != nil {
		return err
	}
	if report.Requires(offer.Unknown) {
		problems = append(problems, asDiagnostics(errListTooLong)...)
	}
	if err := problems.Err(); err != nil {
		return err
	}
	return findingsIf(report.Requires(offer.None))
}
