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

// leftOut is the namespace that the installation excludes.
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
	// calls counts the calls to the controller.
	calls atomic.Int32
	// injected is the JSON patch that another webhook applies to new pods, if any.
	injected atomic.Pointer[string]
}

// newAPIServer also installs another party's webhook, which applies the injected patch.
// The name of that webhook's configuration sets its place in the API server's order.
func newAPIServer(t *testing.T, injectorName string) *apiServer {
	s := &apiServer{
		mutating:   must(mutating.NewMutatingWebhook(nil)),
		validating: must(validating.NewValidatingAdmissionWebhook(nil)),
		guards:     must(policy.NewPlugin(nil)),
	}
	webhooks := httptest.NewTLSServer(s.webhookHandler())
	t.Cleanup(webhooks.Close)
	s.startPlugins(t, installation(t, webhooks, injectorName))

	// A real API server converts to its internal types, which cannot be imported. Here the conversion is a copy.
	scheme := runtime.NewScheme()
	check(corev1.AddToScheme(scheme))
	convertByCopying[corev1.Pod](scheme)
	convertByCopying[corev1.Binding](scheme)
	s.objects = k8sadmission.NewObjectInterfacesFromScheme(scheme)
	return s
}

// webhookHandler serves the controller's webhooks and the other party's.
func (s *apiServer) webhookHandler() http.HandlerFunc {
	controller := newHandler(newOnePod(), charttest.Namespace, leftOut)
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/inject":
			s.inject(w, r)
		case s.down.Load():
			http.Error(w, "down", http.StatusBadGateway)
		default:
			s.calls.Add(1)
			controller.ServeHTTP(w, r)
		}
	}
}

// startPlugins returns once the admission plugins have loaded the installed objects.
func (s *apiServer) startPlugins(t *testing.T, installed []runtime.Object) {
	stop := t.Context().Done()
	client := fake.NewClientset(installed...)
	factory := informers.NewSharedInformerFactory(client, 0)
	setup := initializer.New(client, dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()), factory,
		authorizerfactory.NewAlwaysDenyAuthorizer(), feature.DefaultFeatureGate, compatibility.DefaultBuildEffectiveVersion(),
		stop, meta.NewDefaultRESTMapper(nil))
	for _, plugin := range []k8sadmission.Interface{s.mutating, s.validating, s.guards} {
		setup.Initialize(plugin)
		check(k8sadmission.ValidateInitialization(plugin))
	}
	factory.Start(stop)
	factory.WaitForCacheSync(stop)
	check(wait.PollUntilContextCancel(t.Context(), time.Millisecond, true, func(context.Context) (bool, error) {
		return s.mutating.WaitForReady() && s.validating.WaitForReady() && s.guards.WaitForReady(), nil
	}))
}

func convertByCopying[T any](scheme *runtime.Scheme) {
	check(scheme.AddConversionFunc(new(T), new(T), func(from, to any, _ conversion.Scope) error {
		*to.(*T) = *from.(*T)
		return nil
	}))
}

// installation returns the chart's admission objects, as the controller and the API server
// fill them in, along with the other party's configuration and the namespaces.
func installation(t *testing.T, server *httptest.Server, injectorName string) []runtime.Object {
	// The timeout is long so that a slow machine gives the same answers.
	timeoutSeconds := new(int32(30))
	chart := charttest.Render(t, "excludeNamespaces: ["+leftOut+"]")
	var objects []runtime.Object

	mutatingConfigs := charttest.OfKind[registration.MutatingWebhookConfiguration](t, chart, "MutatingWebhookConfiguration")
	newPods := mutatingConfigs[0].Webhooks[0].Rules
	for _, config := range append(mutatingConfigs, injectorConfiguration(injectorName, newPods)) {
		for i := range config.Webhooks {
			hook := &config.Webhooks[i]
			hook.ClientConfig = redirectTo(server, hook.ClientConfig)
			hook.TimeoutSeconds = timeoutSeconds
			hook.NamespaceSelector = orEverything(hook.NamespaceSelector)
			hook.ObjectSelector = orEverything(hook.ObjectSelector)
		}
		objects = append(objects, config)
	}
	validatingConfigs := charttest.OfKind[registration.ValidatingWebhookConfiguration](t, chart, "ValidatingWebhookConfiguration")
	for _, config := range validatingConfigs {
		for i := range config.Webhooks {
			hook := &config.Webhooks[i]
			hook.ClientConfig = redirectTo(server, hook.ClientConfig)
			hook.TimeoutSeconds = timeoutSeconds
			hook.NamespaceSelector = orEverything(hook.NamespaceSelector)
			hook.ObjectSelector = orEverything(hook.ObjectSelector)
		}
		objects = append(objects, config)
	}
	for _, guard := range charttest.OfKind[registration.ValidatingAdmissionPolicy](t, chart, "ValidatingAdmissionPolicy") {
		objects = append(objects, guard)
	}
	bindings := charttest.OfKind[registration.ValidatingAdmissionPolicyBinding](t, chart, "ValidatingAdmissionPolicyBinding")
	for _, binding := range bindings {
		objects = append(objects, binding)
	}
	for _, name := range namespaces {
		labels := keys{corev1.LabelMetadataName: name}
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
	}
	return objects
}

func injectorConfiguration(name string, rules []registration.RuleWithOperations) *registration.MutatingWebhookConfiguration {
	return &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registration.MutatingWebhook{{
			Name:                    "injector.example.com",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registration.SideEffectClassNone),
			ClientConfig:            registration.WebhookClientConfig{Service: &registration.ServiceReference{Path: new("/inject")}},
			Rules:                   rules,
			FailurePolicy:           new(registration.Fail),
		}},
	}
}

// redirectTo sends a webhook's calls to the test's server. A webhook with no path gets the secret one.
func redirectTo(server *httptest.Server, client registration.WebhookClientConfig) registration.WebhookClientConfig {
	return registration.WebhookClientConfig{
		URL:      new(server.URL + ptr.Deref(client.Service.Path, secretPath)),
		CABundle: must(cert.EncodeCertificates(server.Certificate())),
	}
}

// orEverything defaults a selector as the API server does.
func orEverything(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if selector == nil {
		return &metav1.LabelSelector{}
	}
	return selector
}

// inject is the other party's webhook.
func (s *apiServer) inject(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	check(json.NewDecoder(r.Body).Decode(&review))
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	review.Request = nil
	if patch := s.injected.Load(); patch != nil {
		review.Response.Patch = []byte(*patch)
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	check(json.NewEncoder(w).Encode(review))
}

// admit runs the whole chain, which may change the object. Old is nil for a create.
func (s *apiServer) admit(username, kind, subresource string, object, old runtime.Object) error {
	named := object.(metav1.Object)
	operation := k8sadmission.Create
	if old != nil {
		operation = k8sadmission.Update
	}
	attributes := k8sadmission.NewAttributesRecord(object, old, corev1.SchemeGroupVersion.WithKind(kind),
		named.GetNamespace(), named.GetName(), corev1.SchemeGroupVersion.WithResource("pods"), subresource,
		operation, nil, false, &user.DefaultInfo{Name: username})
	return s.runChain(context.Background(), attributes)
}

func (s *apiServer) runChain(ctx context.Context, attributes k8sadmission.Attributes) error {
	if err := s.mutating.Admit(ctx, attributes, s.objects); err != nil {
		return err
	}
	if reinvocation := attributes.GetReinvocationContext(); reinvocation.ShouldReinvoke() {
		reinvocation.SetIsReinvoke()
		if err := s.mutating.Admit(ctx, attributes, s.objects); err != nil {
			return err
		}
	}
	if err := s.guards.Validate(ctx, attributes, s.objects); err != nil {
		return err
	}
	return s.validating.Validate(ctx, attributes, s.objects)
}

// create returns the pod as it would be stored.
func (s *apiServer) create(pod *corev1.Pod, down bool) (*corev1.Pod, error) {
	s.down.Store(down)
	pod = pod.DeepCopy()
	err := s.admit("tenant", "Pod", "", pod, nil)
	return pod, err
}

// bind submits a Binding that has the given annotations and labels.
func (s *apiServer) bind(annotations, labels map[string]string, down bool) error {
	s.down.Store(down)
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "a", Annotations: annotations, Labels: labels},
	}
	return s.admit("tenant", "Binding", "binding", binding, nil)
}
