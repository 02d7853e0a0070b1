package v1alpha1

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func sampleList() *NodeInfoPolicyList {
	return &NodeInfoPolicyList{
		ListMeta: metav1.ListMeta{RemainingItemCount: new(int64(1))},
		Items: []NodeInfoPolicy{{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"a": "b"}},
			Spec:       PolicySpec{Allow: []Rule{{Name: "a"}}, Deny: []Rule{{Name: "d"}}, Values: []Rule{{Name: "v"}}},
			Status:     PolicyStatus{Conditions: []metav1.Condition{{Type: "Ready"}}},
		}},
	}
}

func TestADeepCopyIsWholeAndSharesNothing(t *testing.T) {
	original := sampleList()
	list := original.DeepCopy()
	var policy NodeInfoPolicy
	original.Items[0].DeepCopyInto(&policy)

	*original.RemainingItemCount = 2
	item := &original.Items[0]
	item.Labels["a"] = "changed"
	item.Spec.Allow[0].Name = "changed"
	item.Spec.Deny[0].Name = "changed"
	item.Spec.Values[0].Name = "changed"
	item.Status.Conditions[0].Type = "changed"

	if diff := cmp.Diff(sampleList(), list); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(sampleList().Items[0], policy); diff != "" {
		t.Error(diff)
	}
}

func TestTheCopyOfNilIsNil(t *testing.T) {
	var policy *NodeInfoPolicy
	var list *NodeInfoPolicyList
	if policy.DeepCopy() != nil || policy.DeepCopyObject() != nil || list.DeepCopy() != nil || list.DeepCopyObject() != nil {
		t.Error("the copy of nil is not nil")
	}
}
