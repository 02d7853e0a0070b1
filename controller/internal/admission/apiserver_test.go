package admission

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	k8sadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	policy "k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/validating"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"nodeinfo.dev/nodeinfo/internal/charttest"
)

const leftOut = "left-out"

var namespaces = []string{"team", metav1.NamespaceSystem, charttest.Namespace, leftOut}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// apiServer is the API server's own admission code, set up with the chart's webhooks
// and guards, in front of a Handler. It stores nothing.
type apiServer struct {
	mutating   *mutating.Plugin
	validating *validating.Plugin
	guards     *policy.Plugin
	objects    k8sadmission.ObjectInterfaces

	// down makes every call to the controller fail.
	down atomic.Bool
	// injected is the JSON patch that another webhook applies to new pods, if any.
	injected atomic.Pointer[string]
}

// newAPIServer gives the other webhook's configuration a name, which sets its place in the order.
func newAPIServer(t *testing.T, injectorName string) *apiServer {
	s := &apiServer{}
	controller := newHandler(newOnePod(), charttest.Namespace, leftOut)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/inject":
			s.inject(w, r)
		case s.down.Load():
			http.Error(w, "down", http.StatusBadGateway)
		default:
			controller.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)

	client := fake.NewClientset(installation(t, server, injectorName)...)
	factory := informers.NewSharedInformerFactory(client, 0)
	s.mutating, s.validating, s.guards = must(mutating.NewMutatingWebhook(nil)), must(validating.NewValidatingAdmissionWebhook(nil)), must(policy.NewPlugin(nil))
	setup := initializer.New(client, dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()), factory, authorizerfactory.NewAlwaysDenyAuthorizer(),
		feature.DefaultFeatureGate, compatibility.DefaultBuildEffectiveVersion(), t.Context().Done(), meta.NewDefaultRESTMapper(nil))
	for _, plugin := range []k8sadmission.Interface{s.mutating, s.validating, s.guards} {
		setup.Initialize(plugin)
		check(k8sadmission.ValidateInitialization(plugin))
	}
	factory.Start(t.Context().Done())
	factory.WaitForCacheSync(t.Context().Done())
	check(wait.PollUntilContextCancel(t.Context(), time.Millisecond, true, func(context.Context) (bool, error) {
		return s.mutating.WaitForReady() && s.validating.WaitForReady() && s.guards.WaitForReady(), nil
	}))

	// A real API server converts to its internal types, which are not a library.
	scheme := runtime.NewScheme()
	check(corev1.AddToScheme(scheme))
	copyInto[corev1.Pod](scheme)
	copyInto[corev1.Binding](scheme)
	s.objects = k8sadmission.NewObjectInterfacesFromScheme(scheme)
	return s
}

func copyInto[T any](scheme *runtime.Scheme) {
	check(scheme.AddConversionFunc(new(T), new(T), func(from, to any, _ conversion.Scope) error {
		*to.(*T) = *from.(*T)
		return nil
	}))
}

// installation returns the chart's admission objects, as the controller and the API server fill them in.
func installation(t *testing.T, server *httptest.Server, injectorName string) (objects []runtime.Object) {
	bundle := must(cert.EncodeCertificates(server.Certificate()))
	complete := func(client *registration.WebhookClientConfig, timeout **int32, selectors ...**metav1.LabelSelector) {
		*client = registration.WebhookClientConfig{URL: new(server.URL + ptr.Deref(client.Service.Path, secretPath)), CABundle: bundle}
		*timeout = new(int32(30)) // so that a slow machine gives the same answers
		for _, selector := range selectors {
			if *selector == nil {
				*selector = &metav1.LabelSelector{}
			}
		}
	}
	chart := charttest.Render(t, "excludeNamespaces: ["+leftOut+"]")
	configurations := charttest.OfKind[registration.MutatingWebhookConfiguration](t, chart, "MutatingWebhookConfiguration")
	configurations = append(configurations, &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: injectorName},
		Webhooks: []registration.MutatingWebhook{{
			Name: "injector.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
			ClientConfig: registration.WebhookClientConfig{Service: &registration.ServiceReference{Path: new("/inject")}},
			Rules:        configurations[0].Webhooks[0].Rules, FailurePolicy: new(registration.Fail),
		}},
	})
	for _, c := range configurations {
		for i := range c.Webhooks {
			hook := &c.Webhooks[i]
			complete(&hook.ClientConfig, &hook.TimeoutSeconds, &hook.NamespaceSelector, &hook.ObjectSelector)
		}
		objects = append(objects, c)
	}
	for _, c := range charttest.OfKind[registration.ValidatingWebhookConfiguration](t, chart, "ValidatingWebhookConfiguration") {
		for i := range c.Webhooks {
			hook := &c.Webhooks[i]
			complete(&hook.ClientConfig, &hook.TimeoutSeconds, &hook.NamespaceSelector, &hook.ObjectSelector)
		}
		objects = append(objects, c)
	}
	for _, guard := range charttest.OfKind[registration.ValidatingAdmissionPolicy](t, chart, "ValidatingAdmissionPolicy") {
		objects = append(objects, guard)
	}
	for _, binding := range charttest.OfKind[registration.ValidatingAdmissionPolicyBinding](t, chart, "ValidatingAdmissionPolicyBinding") {
		objects = append(objects, binding)
	}
	for _, name := range namespaces {
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}})
	}
	return objects
}

func (s *apiServer) inject(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	check(json.NewDecoder(r.Body).Decode(&review))
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if patch := s.injected.Load(); patch != nil {
		review.Response.Patch, review.Response.PatchType = []byte(*patch), new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	check(json.NewEncoder(w).Encode(review))
}

// admit runs the whole chain, which may change the object. Old is nil for a create.
func (s *apiServer) admit(username, kind, subresource string, object, old runtime.Object) error {
	named, operation := object.(metav1.Object), k8sadmission.Create
	if old != nil {
		operation = k8sadmission.Update
	}
	attributes := k8sadmission.NewAttributesRecord(object, old, corev1.SchemeGroupVersion.WithKind(kind), named.GetNamespace(), named.GetName(),
		corev1.SchemeGroupVersion.WithResource("pods"), subresource, operation, nil, false, &user.DefaultInfo{Name: username})
	ctx := context.Background()
	err := s.mutating.Admit(ctx, attributes, s.objects)
	if again := attributes.GetReinvocationContext(); err == nil && again.ShouldReinvoke() {
		again.SetIsReinvoke()
		err = s.mutating.Admit(ctx, attributes, s.objects)
	}
	if err == nil {
		err = s.guards.Validate(ctx, attributes, s.objects)
	}
	if err == nil {
		err = s.validating.Validate(ctx, attributes, s.objects)
	}
	return err
}

// create returns the pod as it would be stored.
func (s *apiServer) create(pod *corev1.Pod, down bool) (*corev1.Pod, error) {
	s.down.Store(down)
	pod = pod.DeepCopy()
	return pod, s.admit("tenant", "Pod", "", pod, nil)
}

// bind takes the annotations and labels of a Binding.
func (s *apiServer) bind(annotations, labels map[string]string, down bool) error {
	s.down.Store(down)
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "a", Annotations: annotations, Labels: labels}}
	return s.admit("tenant", "Binding", "binding", binding, nil)
}
