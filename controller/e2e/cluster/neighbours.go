//go:build e2e

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

// ByController is a webhook's condition for the controller's own requests.
const ByController = "request.userInfo.username == 'system:serviceaccount:" + System + ":nodeinfo'"

// RewriteImage is the patch of a webhook that sends every image to a mirror.
const RewriteImage = `[{"op": "replace", "path": "/spec/containers/0/image", "value": "mirror.example/busybox"}]`

// Webhook is somebody else's mutating webhook on pods.
type Webhook struct {
	// Name is that of its configuration, and so sets its place in the order.
	Name       string
	Namespaces []string
	Operation  registration.OperationType
	// Status is true if it also sees pods/status.
	Status bool
	// Condition is CEL. Where it is true, the webhook applies Patch, or refuses if there is none.
	Condition, Patch string
}

// probePod is the name of a pod that every Webhook refuses, which shows that the API server calls it.
const probePod = "probe"

// AddWebhook serves a webhook, and returns once the API server calls it. The caller
// must call remove, even after an error.
func (c *Cluster) AddWebhook(w Webhook) (remove func(), err error) {
	ctx := context.Background()
	server := httptest.NewTLSServer(http.HandlerFunc(w.answer))
	configurations := c.AdmissionregistrationV1().MutatingWebhookConfigurations()
	remove = func() {
		_ = configurations.Delete(ctx, w.Name, metav1.DeleteOptions{})
		server.Close()
	}
	bundle, err := cert.EncodeCertificates(server.Certificate())
	if err != nil {
		return remove, err
	}
	if _, err := configurations.Create(ctx, w.configuration(server.URL, bundle), metav1.CreateOptions{}); err != nil {
		return remove, err
	}
	return remove, Poll(time.Minute, func() error {
		probe := NewPod(w.Namespaces[0], probePod, nil)
		_, err := c.CoreV1().Pods(probe.Namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !strings.Contains(fmt.Sprint(err), "other.example.com") {
			return fmt.Errorf("the webhook was not called: %w", err)
		}
		return nil
	})
}

func (w Webhook) answer(writer http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	if json.NewDecoder(request.Body).Decode(&review) != nil {
		return
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: review.Request.Name != probePod && w.Patch != ""}
	if response.Allowed {
		response.Patch = []byte(w.Patch)
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	_ = json.NewEncoder(writer).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}

func (w Webhook) configuration(url string, caBundle []byte) *registration.MutatingWebhookConfiguration {
	resources := []string{"pods"}
	if w.Status {
		resources = append(resources, "pods/status")
	}
	wanted := fmt.Sprintf("request.?name.orValue('') == '%s' || request.operation == '%s' && %s", probePod, w.Operation, w.Condition)
	return &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.Name},
		Webhooks: []registration.MutatingWebhook{{
			Name:                    "other.example.com",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registration.SideEffectClassNone),
			ClientConfig:            registration.WebhookClientConfig{URL: &url, CABundle: caBundle},
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: w.Namespaces},
			}},
			MatchConditions: []registration.MatchCondition{{Name: "wanted", Expression: wanted}},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create, registration.Update},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: resources},
			}},
		}},
	}
}

// Enlarge gives a pod 1.4 MB of env, so that [Cluster.Fill] can take it to etcd's limit.
func Enlarge(pod *corev1.Pod) {
	main := &pod.Spec.Containers[0]
	for i := range 14 {
		main.Env = append(main.Env, corev1.EnvVar{Name: fmt.Sprint("LARGE", i), Value: strings.Repeat("x", 100_000)})
	}
}

// Fill pads an annotation of an enlarged pod until etcd takes not one byte more.
func (c *Cluster) Fill(pod *corev1.Pod) error {
	size := 0
	refusals := 0
	for step := 128 << 10; step > 0; step /= 2 {
		patch := fmt.Sprintf(`{"metadata": {"annotations": {"padding": %q}}}`, strings.Repeat("p", size+step))
		_, err := c.Patch("/api/v1/namespaces/"+pod.Namespace+"/pods/"+pod.Name, patch)
		switch {
		case err == nil:
			size += step
		case strings.Contains(err.Error(), "too large") || strings.Contains(err.Error(), "larger than max"):
			refusals++
		default:
			return err
		}
	}
	if refusals == 0 {
		return fmt.Errorf("etcd took all of %s/%s", pod.Namespace, pod.Name)
	}
	return nil
}

// DeleteFull deletes a pod that Fill padded, if there is one. The padding has to go first, because the API server
// stores a pod's deletion time before it deletes the pod, and a full pod has no room for that.
func (c *Cluster) DeleteFull(namespace, name string) error {
	_, err := c.Patch("/api/v1/namespaces/"+namespace+"/pods/"+name, `{"metadata": {"annotations": {"padding": null}}}`)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	// The API server starts from the pod in its cache, which may have the padding for a moment longer.
	return Poll(time.Minute, func() error {
		return c.CoreV1().Pods(namespace).Delete(context.Background(), name, *metav1.NewDeleteOptions(0))
	})
}
