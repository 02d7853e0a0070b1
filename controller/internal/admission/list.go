package admission

import (
	"context"
	"errors"
	"log/slog"

	admissionv1 "k8s.io/api/admission/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/offer"
)

// Lister is what admission needs of an offered.Lister.
type Lister interface {
	AwaitTurn(ctx context.Context, namespace string) error
	List(ctx context.Context, namespace string) (offer.List, error)
	Remembered(namespace string) (offer.List, bool)
	IsOffered(ctx context.Context, namespace string, a engine.Attribute) (bool, error)
}

// neverStored is the refusal of a review that is not a dry run. The chart gives the same while the controller is down.
const neverStored = "an AttributeReview is never stored: run `kubectl nodeinfo list`, or add --dry-run=server"

// listOffers writes into an AttributeReview what its namespace may ask for, in place of whatever
// status it came with. The API server has checked that the caller may create one in that
// namespace. The list depends on nodes, so it is served only on the secret path.
func (h *Handler) listOffers(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	// A stored answer could be read by others, and would outlast a deny.
	if !isDryRun(request) {
		return refuse(neverStored), nil
	}
	ans := allow()
	list, err := h.listFor(ctx, request.Namespace)
	if err != nil {
		reason := logListFailure(request.Namespace, err)
		ans.outcome = unanswered
		ans.add("/status", offer.ReviewStatus{Failure: reason})
		return ans, nil
	}
	ans.add("/status", offer.ReviewStatus{List: &list})
	return ans, nil
}

func (h *Handler) listFor(ctx context.Context, namespace string) (offer.List, error) {
	if !h.options.Serves(namespace) {
		return offer.UnservedList(), nil
	}
	if err := h.options.Lister.AwaitTurn(ctx, namespace); err != nil {
		return offer.List{}, err
	}
	list, err := h.options.Lister.List(ctx, namespace)
	if err != nil {
		return offer.List{}, err
	}
	matching, err := h.cluster.ProjectionsIn(ctx, namespace)
	return list.WithProjections(matching), err
}

// logListFailure logs why there is no list, and returns the reason to give to the tenant,
// since the error itself may name a node. Tenants can cause failures at will, so the level is low.
func logListFailure(namespace string, err error) (reason string) {
	slog.Debug("Could not list what is offered", "namespace", namespace, "err", err)
	if errors.Is(err, context.DeadlineExceeded) {
		return "the controller is busy"
	}
	return "the controller could not confirm its view of the cluster"
}
