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
	// Condition is CEL. Where it holds, the webhook applies Patch, or refuses if there is none.
	Condition, Patch string
}

// AddWebhook returns once the API server calls it.
func (c *Cluster) AddWebhook(w Webhook) (remove func(), err error) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(request.Body).Decode(&review) != nil {
			return
		}
		answer := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: review.Request.Name != "probe" && w.Patch != ""}
		if answer.Allowed {
			answer.Patch = []byte(w.Patch)
			answer.PatchType = new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(response).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: answer})
	}))
	ctx := context.Background()
	configurations := c.AdmissionregistrationV1().MutatingWebhookConfigurations()
	remove = func() {
		_ = configurations.Delete(ctx, w.Name, metav1.DeleteOptions{})
		server.Close()
	}
	bundle, err := cert.EncodeCertificates(server.Certificate())
	if err != nil {
		return remove, err
	}
	resources := []string{"pods"}
	if w.Status {
		resources = append(resources, "pods/status")
	}
	_, err = configurations.Create(ctx, &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.Name},
		Webhooks: []registration.MutatingWebhook{{
			Name: "other.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
			ClientConfig: registration.WebhookClientConfig{URL: &server.URL, CABundle: bundle},
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: w.Namespaces},
			}},
			MatchConditions: []registration.MatchCondition{{
				Name: "wanted", Expression: fmt.Sprintf("request.?name.orValue('') == 'probe' || request.operation == '%s' && %s", w.Operation, w.Condition),
			}},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create, registration.Update},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: resources},
			}},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return remove, err
	}
	return remove, Poll(time.Minute, func() error {
		_, err := c.CoreV1().Pods(w.Namespaces[0]).Create(ctx, NewPod(w.Namespaces[0], "probe", nil), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !strings.Contains(fmt.Sprint(err), "other.example.com") {
			return fmt.Errorf("the webhook was not called: %w", err)
		}
		return nil
	})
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
