package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
)

// maxMessageBytes is well within the 32 KiB that a condition's message may have.
const maxMessageBytes = 16 << 10

// syncStatuses writes the status of each policy whose Ready condition is out of date.
// One policy's failure does not stop the others from being written.
func (l *leader) syncStatuses(ctx context.Context) error {
	var failures []error
	for _, policy := range l.state.Policies() {
		status := engine.PolicyStatus{Conditions: slices.Clone(policy.Conditions)}
		changed := meta.SetStatusCondition(&status.Conditions, readyCondition(policy))
		if !changed {
			continue
		}
		// A policy that is not found has been deleted, and needs no status.
		if err := l.patchStatus(ctx, policy, status); err != nil && !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// statusPatch is a merge patch of a policy's status. Its metadata has only the UID,
// which keeps the patch off a later policy of the same name.
type statusPatch struct {
	Metadata metav1.ObjectMeta   `json:"metadata"`
	Status   engine.PolicyStatus `json:"status"`
}

func (l *leader) patchStatus(ctx context.Context, policy *state.Policy, status engine.PolicyStatus) error {
	patch, err := json.Marshal(statusPatch{Metadata: metav1.ObjectMeta{UID: policy.UID}, Status: status})
	if err != nil {
		return err
	}
	policies := l.clients.Metadata.Resource(state.PolicyResource)
	_, err = policies.Patch(ctx, policy.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}, "status")
	return err
}

// readyCondition says whether a policy compiles. Its message lists the policy's errors,
// or its warnings if it has no errors.
func readyCondition(policy *state.Policy) metav1.Condition {
	condition := metav1.Condition{
		Type:               "Ready",
		Status:             metav1.ConditionTrue,
		Reason:             "Compiled",
		ObservedGeneration: policy.Generation,
	}
	problems := policy.Problems
	if engine.HasErrors(problems) {
		condition.Status = metav1.ConditionFalse
		condition.Reason = "CompileError"
		problems = slices.DeleteFunc(slices.Clone(problems), func(problem engine.Problem) bool { return problem.Warning })
	}
	condition.Message = listProblems(problems)
	return condition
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
