package doctor

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/input"
)

// selectors finds hooks whose selectors are not the chart's, as AKS and GKE Autopilot make them.
func (d *doctor) selectors(ctx context.Context) (Result, error) {
	hooks, _, err := d.readHooks(ctx)
	if err != nil {
		return Result{}, err
	}
	if len(hooks) == 0 {
		return Result{}, errNotInstalled
	}
	current, err := d.load(ctx, input.Needs{Namespaces: input.All()})
	if err != nil {
		return Result{}, err
	}
	const fix = `on AKS, set the chart's webhookAnnotations to {admissions.enforcer/disabled: "true"}; ` +
		"where the cluster insists on skipping namespaces, list them in excludeNamespaces; then upgrade the chart, with --force-conflicts if Helm asks for it"
	var rewritten []string
	for _, hook := range hooks {
		if !isEmpty(hook.ObjectSelector) {
			return fault(hook.Name+" has an objectSelector, so an object can get past it by its labels", "remove the objectSelector")
		}
		selector, err := metav1.LabelSelectorAsSelector(hook.NamespaceSelector)
		if err != nil {
			return Result{}, err
		}
		if isEmpty(hook.NamespaceSelector) {
			continue
		}
		var missed []string
		for _, ns := range current.NamespaceObjects() {
			if d.mustCover(hook, ns.Name) && !selector.Matches(labels.Set(ns.Labels)) {
				missed = append(missed, ns.Name)
			}
		}
		if len(missed) > 0 {
			return fault(fmt.Sprintf("the namespaceSelector of %s was rewritten, and skips %s", hook.Name, plural.Some(missed, 3)), fix)
		}
		if !d.isChartsSelector(hook) {
			rewritten = append(rewritten, hook.Name)
		}
	}
	if len(rewritten) > 0 {
		return warning("the namespaceSelector of "+plural.Some(rewritten, 3)+" was rewritten, though it skips no served namespace yet", fix)
	}
	if excluded := d.inv.Installation.Excluded; len(excluded) > 0 {
		return healthy("the hooks cover every namespace but the controller's own and %s", plural.Some(excluded, 5))
	}
	return healthy("the hooks cover every namespace but the controller's own")
}

func isEmpty(selector *metav1.LabelSelector) bool {
	return selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
}

// mustCover reports whether the chart has the hook called in a namespace. One that fails closed spares kube-system.
func (d *doctor) mustCover(hook admissionv1.ValidatingWebhook, namespace string) bool {
	failsOpen := hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore
	return d.inv.Installation.Serves(namespace) && (failsOpen || namespace != metav1.NamespaceSystem)
}

// isChartsSelector reports whether the hook's selector only names namespaces that it need not cover.
func (d *doctor) isChartsSelector(hook admissionv1.ValidatingWebhook) bool {
	selector := hook.NamespaceSelector
	if len(selector.MatchLabels) > 0 || len(selector.MatchExpressions) != 1 {
		return false
	}
	only := selector.MatchExpressions[0]
	return only.Key == corev1.LabelMetadataName && only.Operator == metav1.LabelSelectorOpNotIn &&
		!slices.ContainsFunc(only.Values, func(namespace string) bool { return d.mustCover(hook, namespace) })
}
