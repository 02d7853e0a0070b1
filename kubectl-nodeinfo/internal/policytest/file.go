package policytest

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"nodeinfo.dev/nodeinfo/engine"
)

// NodeInfoTest says what namespaces and workloads must receive on some nodes.
type NodeInfoTest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	// The inputs and the cases.
	Spec Spec `json:"spec"`
}

// Spec holds a test's inputs and cases.
type Spec struct {
	// Files or folders of policies and projections, relative to this file. Those in this file count too.
	Policies []string `json:"policies,omitempty"`
	// Files or folders of Nodes, Namespaces and workloads, relative to this
	// file. Other documents in this file count too.
	Objects []string `json:"objects,omitempty"`
	// At least one case.
	Cases []Case `json:"cases"`
}

// Case is one namespace, or one of its workloads, on one node.
type Case struct {
	// What the case shows. It is unique in its test.
	Name string `json:"name"`
	// The namespace. It needs an object only if a policy reads its labels or annotations.
	Namespace string `json:"namespace"`
	// The name of a Node among the objects.
	Node string `json:"node"`
	// The name of another Node among the objects, which stands for the same node as it was when the
	// workload's pod was placed. The case then shows what a change of the node does to a running pod.
	EarlierNode string `json:"earlierNode,omitempty"`
	// TYPE/NAME of a workload among the objects. Without one, the case covers
	// all that the namespace may see.
	Workload string `json:"workload,omitempty"`
	// The path of the pod template, such as spec.workerGroupSpecs[0].template. It is needed
	// only if the workload has several that use nodeinfo.
	Template string `json:"template,omitempty"`
	// What must result.
	Expect Expectation `json:"expect"`
}

// Expectation is what a case must give.
type Expectation struct {
	// The whole set of attributes, with their values. For a workload, it is those that it asks for itself. {} says "nothing".
	Attributes map[engine.Attribute]string `json:"attributes"`
	// Attributes that must be withheld, each with its reason.
	Withheld map[engine.Attribute]engine.Reason `json:"withheld,omitzero"`
	// All the pod labels that nodeinfo sets on the workload, projected ones included.
	Labels map[string]string `json:"labels,omitzero"`
	// All the pod annotations that projections set on the workload.
	Annotations map[string]string `json:"annotations,omitzero"`
	// All the node affinity that admission adds to the workload: a node must have one label from each list. [] says "none".
	NodeAffinity []engine.LabelChoice `json:"nodeAffinity,omitzero"`
	// Containers of the workload, as preview prints them.
	Containers []Container `json:"containers,omitzero"`
}

// Container is what one container must read. A field that is left out is not checked.
type Container struct {
	// The container's name.
	Name string `json:"name"`
	// Whether it starts.
	Starts *bool `json:"starts,omitzero"`
	// All the env vars that nodeinfo supplies.
	Env map[string]string `json:"env,omitzero"`
	// All the files that nodeinfo supplies, by full path.
	Files map[string]string `json:"files,omitzero"`
}

// Reasons lists what withheld may say.
var Reasons = []string{
	string(engine.Denied), string(engine.Error), string(engine.Conflict),
	string(engine.Absent), string(engine.NotAllowed), string(engine.TooLarge), string(engine.Pinned),
}
