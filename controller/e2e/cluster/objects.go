//go:build e2e

package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// ByHand is a scheduler name that no scheduler answers to.
const ByHand = "by-hand"

// NewPod returns a sleeping pod that passes the "restricted" Pod Security level.
func NewPod(namespace, name string, annotations map[string]string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: annotations},
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(0)),
			EnableServiceLinks:            new(false),
			AutomountServiceAccountToken:  new(false),
			DNSPolicy:                     corev1.DNSDefault,
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				RunAsUser:      new(int64(1000)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{Name: "main", Image: Busybox, SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			}}},
		},
	}
}

// Reference is a hand-written reference to an attribute.
func Reference(a engine.Attribute) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + a.AnnotationKey() + "']"}
}

// Bind does what a scheduler does.
func Bind(client kubernetes.Interface, pod *corev1.Pod, node string) error {
	return client.CoreV1().Pods(pod.Namespace).Bind(context.Background(), &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: node},
	}, metav1.CreateOptions{})
}

// AddNamespace returns once pods can be created in it.
func (c *Cluster) AddNamespace(name string, labels map[string]string) error {
	ctx := context.Background()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	_, err := c.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	if err == nil {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
		_, err = c.CoreV1().ServiceAccounts(name).Create(ctx, account, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// AddNode adds a node with no kubelet, which schedulers avoid.
func (c *Cluster) AddNode(name string, labels map[string]string) error {
	_, err := c.CoreV1().Nodes().Create(context.Background(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "no-kubelet", Effect: corev1.TaintEffectNoSchedule}}},
	}, metav1.CreateOptions{})
	return err
}

// Patch applies a merge patch to the object at a path such as /api/v1/nodes/a, and returns its new resource version.
func (c *Cluster) Patch(path, patch string) (string, error) {
	text, err := c.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(path).
		SetHeader("Accept", "application/json").Body([]byte(patch)).DoRaw(context.Background())
	return resourceVersion(text, err)
}

// ApplyPolicy creates or replaces a policy, and returns its new resource version.
func (c *Cluster) ApplyPolicy(name string, spec engine.PolicySpec) (string, error) {
	return apply(c, "nodeinfopolicies", name, engine.NodeInfoPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: "NodeInfoPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       spec,
	})
}

// DeletePolicy deletes a policy, which must exist.
func (c *Cluster) DeletePolicy(name string) error {
	return c.Discovery().RESTClient().Delete().AbsPath("/apis", v1alpha1.APIVersion, "nodeinfopolicies", name).Do(context.Background()).Error()
}

// ApplyBaseline creates or replaces the baseline, and returns its new resource version.
func (c *Cluster) ApplyBaseline(policies ...v1alpha1.ApprovedPolicy) (string, error) {
	return apply(c, "nodeinfobaselines", v1alpha1.BaselineName, v1alpha1.NodeInfoBaseline{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: "NodeInfoBaseline"},
		ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.BaselineName},
		Digest:     engine.BaselineDigest(policies),
		Policies:   policies,
	})
}

// ApplyProjection creates or replaces a projection, and returns its new resource version.
func (c *Cluster) ApplyProjection(name string, spec v1alpha1.ProjectionSpec) (string, error) {
	return apply(c, "nodeinfoprojections", name, v1alpha1.NodeInfoProjection{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: "NodeInfoProjection"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       spec,
	})
}

// AwaitProjection waits until new pods get a projection as it is now stored.
func (c *Cluster) AwaitProjection(name string) error {
	_, err := Run("", "kubectl", "wait", "--for=condition=Ready", "--timeout=2m", "nodeinfoprojection/"+name)
	return err
}

// DeleteProjection deletes a projection, if it exists.
func (c *Cluster) DeleteProjection(name string) error {
	_, err := Run("", "kubectl", "delete", "nodeinfoprojection", name, "--ignore-not-found")
	return err
}

type ourKind interface {
	engine.NodeInfoPolicy | v1alpha1.NodeInfoBaseline | v1alpha1.NodeInfoProjection
}

func apply[T ourKind](c *Cluster, resource, name string, object T) (string, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return "", err
	}
	text, err := c.Discovery().RESTClient().Patch(types.ApplyPatchType).AbsPath("/apis", v1alpha1.APIVersion, resource, name).
		Param("fieldManager", "e2e").SetHeader("Accept", "application/json").Body(body).DoRaw(context.Background())
	return resourceVersion(text, err)
}

// resourceVersion takes the results of a request, and returns the version of the object in its response.
func resourceVersion(text []byte, err error) (string, error) {
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, text)
	}
	var object metav1.PartialObjectMetadata
	err = json.Unmarshal(text, &object)
	return object.ResourceVersion, err
}
