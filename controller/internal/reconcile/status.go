package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// maxMessageBytes is well within the 32 KiB that a condition's message may have.
const maxMessageBytes = 16 << 10

// approvedType is the type of the condition that says whether a policy stays within the baseline.
const approvedType = "Approved"

const (
	// recountInterval is how often the counts in the statuses are brought up to date, and a failed write is tried again.
	recountInterval = 5 * time.Second
	// pendingInterval takes its place while a projection's status is soon to change.
	pendingInterval = 200 * time.Millisecond
)

// followStatuses keeps the statuses of the policies and the projections up to date, until ctx ends.
func (l *leader) followStatuses(ctx context.Context) {
	recount := time.NewTicker(recountInterval)
	defer recount.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.changes.statusesDue:
		case <-recount.C:
		}
		namespaces := l.state.ServedNamespaces()
		isPending, projectionsErr := l.syncProjectionStatuses(ctx, namespaces)
		err := errors.Join(projectionsErr, l.syncPolicyStatuses(ctx, namespaces))
		if err != nil && ctx.Err() == nil {
			slog.Warn("Could not write a status", "err", err)
		}
		if isPending && err == nil {
			recount.Reset(pendingInterval)
		} else {
			recount.Reset(recountInterval)
		}
	}
}

// syncPolicyStatuses writes the status of each policy that is out of date.
// One policy's failure does not stop the others from being written.
func (l *leader) syncPolicyStatuses(ctx context.Context, namespaces []*engine.Namespace) error {
	policies := l.state.Policies()
	// The set is taken second. If it is newer than the policies, that change brings another pass.
	settled := l.state.SettledPolicies()
	if settled != nil {
		l.unapproved.Store(int64(len(settled.BeyondBaseline())))
	}
	compiled := make([]*engine.Policy, len(policies))
	for i, policy := range policies {
		compiled[i] = policy.Compiled
	}
	counts := l.policyReach.count(compiled, namespaces)

	var failures []error
	for _, policy := range policies {
		status := v1alpha1.PolicyStatus{Conditions: slices.Clone(policy.Status.Conditions), Namespaces: new(counts[policy.Compiled])}
		meta.SetStatusCondition(&status.Conditions, readyCondition(policy.Problems, policy.Generation))
		if settled != nil {
			setApproved(&status.Conditions, policy, settled)
		}
		if !equality.Semantic.DeepEqual(status, policy.Status) {
			failures = append(failures, patchStatus(ctx, l.clients.Metadata.Resource(state.PolicyResource), policy.Name, policy.UID, status))
		}
	}
	return errors.Join(failures...)
}

// statusPatch is a merge patch of an object's status. Its metadata has only the UID,
// which keeps the patch off a later object of the same name.
type statusPatch[S anyStatus] struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Status   S                 `json:"status"`
}

type anyStatus interface {
	v1alpha1.PolicyStatus | v1alpha1.ProjectionStatus
}

func patchStatus[S anyStatus](ctx context.Context, objects metadata.ResourceInterface, name string, uid types.UID, status S) error {
	patch, err := json.Marshal(statusPatch[S]{Metadata: metav1.ObjectMeta{UID: uid}, Status: status})
	if err != nil {
		return err
	}
	_, err = objects.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}, "status")
	if apierrors.IsNotFound(err) {
		return nil // It has been deleted, and needs no status.
	}
	return err
}

// readyCondition says whether a policy or a projection compiles. Its message lists the errors,
// or the warnings if there are no errors.
func readyCondition(problems []engine.Problem, generation int64) metav1.Condition {
	condition := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Compiled", ObservedGeneration: generation}
	if engine.HasErrors(problems) {
		condition.Status = metav1.ConditionFalse
		condition.Reason = "CompileError"
		problems = slices.DeleteFunc(slices.Clone(problems), func(problem engine.Problem) bool { return problem.Warning })
	}
	condition.Message = listProblems(problems)
	return condition
}

// setApproved sets the condition that says whether a policy stays within the baseline, or removes it if
// nothing limits the policies.
func setApproved(conditions *[]metav1.Condition, policy *state.Policy, set *state.PolicySet) {
	if !set.Approval().IsEnforced() {
		meta.RemoveStatusCondition(conditions, approvedType)
		return
	}
	condition := metav1.Condition{
		Type:               approvedType,
		Status:             metav1.ConditionTrue,
		Reason:             "WithinBaseline",
		ObservedGeneration: policy.Generation,
	}
	excesses := set.BeyondBaseline()
	i, isBeyond := slices.BinarySearchFunc(excesses, policy.Name, func(e engine.Excess, name string) int { return strings.Compare(e.Policy, name) })
	if isBeyond {
		condition.Status, condition.Reason = metav1.ConditionFalse, string(engine.NotApproved)
		if excesses[i].Example == "" {
			condition.Status, condition.Reason = metav1.ConditionUnknown, "NotProved"
		}
		message := set.Approval().Describe(excesses[i])
		condition.Message = strings.ToValidUTF8(message[:min(len(message), maxMessageBytes)], "")
	}
	meta.SetStatusCondition(conditions, condition)
}

// listProblems gives a line to each of as many problems as fit in maxMessageBytes.
func listProblems(problems []engine.Problem) string {
	var lines []string
	size := 0
	for _, problem := range problems {
		line := problem.String()
		size += len(line) + len("\n")
		if size > maxMessageBytes {
			lines = append(lines, "`kubectl nodeinfo lint` lists more")
			break
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
