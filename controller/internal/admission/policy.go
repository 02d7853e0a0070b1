package admission

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"nodeinfo.dev/nodeinfo/engine"
)

// checkPolicy refuses a policy that does not compile, or that would take the
// whole set past its limit. Its answer depends on no node, so anyone may call it.
func (h *Handler) checkPolicy(ctx context.Context, request *admissionv1.AdmissionRequest) (answer, error) {
	var policy, old engine.NodeInfoPolicy
	if err := kjson.Unmarshal(request.Object.Raw, &policy); err != nil {
		return answer{}, err
	}
	compiled, problems := engine.Compile(&policy)
	if engine.HasErrors(problems) {
		return judge(problems), nil
	}
	// The set is checked against the mirror, which may be a few writes behind.
	// That can matter only once it is well on the way to the limit.
	if h.sizeWith(policy.Name, compiled) <= int64(h.options.PolicySetLimit)/2 {
		return judge(problems), nil
	}

	if request.Operation == admissionv1.Update {
		if err := kjson.Unmarshal(request.OldObject.Raw, &old); err != nil {
			return answer{}, err
		}
		if replaced, _ := engine.Compile(&old); compiled.Size() <= replaced.Size() {
			return judge(problems), nil
		}
	}
	if err := h.cluster.ConfirmPolicies(ctx); err != nil {
		problems = append(problems, engine.Problem{Message: "the size of the set of policies was checked without the latest changes to it", Warning: true})
	}
	if problem := h.options.PolicySetLimit.Check(h.sizeWith(policy.Name, compiled)); problem != nil {
		problems = append(problems, *problem)
	}
	return judge(problems), nil
}

// sizeWith is the size that the set would have with this policy in place of any other of its name.
func (h *Handler) sizeWith(name string, policy *engine.Policy) int64 {
	size := policy.Size()
	for _, stored := range h.cluster.Policies() {
		if stored.Name != name {
			size += stored.Compiled.Size()
		}
	}
	return size
}
