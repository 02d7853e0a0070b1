package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"nodeinfo.dev/nodeinfo/controller/internal/certs"
	"nodeinfo.dev/nodeinfo/controller/internal/reconcile"
	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/internal/apitest"
	"nodeinfo.dev/nodeinfo/internal/charttest"
	"nodeinfo.dev/nodeinfo/internal/setlimit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func byName(objects []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		named[object.GetKind()+"/"+object.GetName()] = object
	}
	return named
}

// Helm renders install.yaml, so this also shows that the fast tests see the chart as Helm does.
func TestInstallYAMLIsTheChart(t *testing.T) {
	want := byName(charttest.Parse(t, string(must(os.ReadFile("install.yaml")))))
	delete(want, "Namespace/"+charttest.Namespace)
	if diff := cmp.Diff(want, byName(charttest.Render(t, ""))); diff != "" {
		t.Errorf("run make generate:\n%s", diff)
	}
}

// optionsOf parses the arguments that the chart gives the controller for some values.
func optionsOf(t *testing.T, values string) options {
	t.Helper()
	deployment := charttest.OfKind[appsv1.Deployment](t, charttest.Render(t, values), "Deployment")[0]
	opts, err := parseOptions(deployment.Spec.Template.Spec.Containers[0].Args)
	if err != nil {
		t.Fatal(err)
	}
	return opts
}

func TestValuesReachTheController(t *testing.T) {
	opts := optionsOf(t, "{freshness: watched, policySetLimit: 1Gi, excludeNamespaces: [a, b], requireBaseline: true, settleTime: 1m}")
	want := state.Options{Freshness: state.Watched, Unserved: []string{"a", "b", charttest.Namespace}, RequireBaseline: true, SettleTime: time.Minute}
	if diff := cmp.Diff(want, opts.state); diff != "" || opts.policySetLimit != 1<<30 {
		t.Errorf("the limit is %s; %s", opts.policySetLimit, diff)
	}

	opts = optionsOf(t, "")
	stated := "\npolicySetLimit: " + setlimit.Default.String() + "\n"
	values := string(must(os.ReadFile("chart/values.yaml")))
	if opts.state.Freshness != state.Live || opts.policySetLimit != setlimit.Default || !strings.Contains(values, stated) {
		t.Errorf("the chart's defaults are not the controller's: %+v", opts)
	}
}

// everything is values that turn on each optional part of the chart.
const everything = `
commonLabels: {team: platform, app.kubernetes.io/name: other}
webhookAnnotations: {admissions.enforcer/disabled: "true"}
image: {repository: example.com/c, tag: v1, digest: "sha256:abc", pullPolicy: Always}
networkPolicy: {enabled: true, webhookFrom: [{ipBlock: {cidr: 192.0.2.0/28}}]}
serviceMonitor: {enabled: true, labels: {release: metrics}}
prometheusRule: {enabled: true}`

func TestOptionalParts(t *testing.T) {
	plain := byName(charttest.Render(t, ""))
	full := charttest.Render(t, everything)
	var added []string
	for name, object := range byName(full) {
		if plain[name] == nil {
			added = append(added, object.GetKind())
		}
		if labels := object.GetLabels(); labels["team"] != "platform" || labels["app.kubernetes.io/name"] != "nodeinfo" {
			t.Errorf("%s has the labels %v", name, labels)
		}
		isConfiguration := strings.HasSuffix(object.GetKind(), "WebhookConfiguration")
		isAnnotated := object.GetAnnotations()["admissions.enforcer/disabled"] == "true"
		if isConfiguration != isAnnotated {
			t.Errorf("%s has the annotations %v", name, object.GetAnnotations())
		}
	}
	slices.Sort(added)
	if diff := cmp.Diff([]string{"NetworkPolicy", "PrometheusRule", "ServiceMonitor"}, added); diff != "" {
		t.Error(diff)
	}

	pod := charttest.OfKind[appsv1.Deployment](t, full, "Deployment")[0].Spec.Template
	if image := pod.Spec.Containers[0].Image; image != "example.com/c:v1@sha256:abc" {
		t.Errorf("the image is %s", image)
	}
	selector := pod.Spec.TopologySpreadConstraints[0].LabelSelector
	if selector.MatchLabels["app.kubernetes.io/name"] != "nodeinfo" {
		t.Errorf("the replicas are spread by %v", selector)
	}
	peers := map[string]int{}
	for _, rule := range charttest.OfKind[networkingv1.NetworkPolicy](t, full, "NetworkPolicy")[0].Spec.Ingress {
		peers[rule.Ports[0].Port.StrVal] = len(rule.From)
	}
	if diff := cmp.Diff(map[string]int{"webhook": 1, "metrics": 0}, peers); diff != "" {
		t.Error(diff)
	}
}

func TestTheControllerHasAPriorityAndTheQuotaForIt(t *testing.T) {
	for values, want := range map[string]struct {
		class   string
		inQuota []string
	}{
		"":                        {"system-node-critical", []string{"system-node-critical"}},
		`priorityClassName: ""`:   {"system-node-critical", []string{"system-node-critical"}},
		"priorityClassName: null": {"system-node-critical", []string{"system-node-critical"}},
		"priorityClassName: system-cluster-critical": {"system-cluster-critical", []string{"system-cluster-critical"}},
		"priorityClassName: platform":                {"platform", nil},
	} {
		objects := charttest.Render(t, values)
		class := charttest.OfKind[appsv1.Deployment](t, objects, "Deployment")[0].Spec.Template.Spec.PriorityClassName
		var inQuota []string
		for _, quota := range charttest.OfKind[corev1.ResourceQuota](t, objects, "ResourceQuota") {
			inQuota = append(inQuota, quota.Spec.ScopeSelector.MatchExpressions[0].Values...)
		}
		if class != want.class || !slices.Equal(inQuota, want.inQuota) {
			t.Errorf("with %q, the class is %q, and the quota admits %v", values, class, inQuota)
		}
	}
}

func TestAlertsUseOnlyMetricsThatExist(t *testing.T) {
	clients := must(state.NewClients(apitest.New().Config()))
	cluster := state.New(clients, state.Options{})
	registry := prometheus.NewRegistry()
	registerGauges(registry, cluster, certs.NewKeeper(nil, nil, certs.Options{}), setlimit.Default)
	reconcile.New(cluster, clients, nil, reconcile.Options{}, registry)
	descriptions := make(chan *prometheus.Desc, 1000)
	registry.Describe(descriptions)
	close(descriptions)
	var described strings.Builder
	for description := range descriptions {
		described.WriteString(description.String())
	}

	names := regexp.MustCompile(`nodeinfo_\w+`).FindAllString(string(must(os.ReadFile("chart/files/alerts.yaml"))), -1)
	for _, name := range names {
		if !strings.Contains(described.String(), `"`+name+`"`) {
			t.Errorf("there is no metric %s", name)
		}
	}
	if len(names) < 10 {
		t.Errorf("the alerts use only %v", names)
	}
}
