package doctor

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/cert"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/plural"
	"nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"
)

func admissionQuery(kind, plural, name string) cluster.Query {
	return cluster.Query{Resource: cluster.Resource{APIVersion: cluster.MutatingWebhooks.APIVersion, Kind: kind, Plural: plural}, Name: name}
}

// lastConfiguration sorts after those of other webhooks, so that it sees what they add.
const lastConfiguration = "zzzzzz-" + cluster.InstallName

var podResource = cluster.Resource{APIVersion: "v1", Kind: "Pod", Plural: "pods"}

// readHooks returns the webhooks of the chart's configurations, and says which
// are missing. A validating hook has all the fields that matter here.
func (d *doctor) readHooks(ctx context.Context) (hooks []admissionv1.ValidatingWebhook, missing []string, err error) {
	for _, wanted := range []struct{ kind, name string }{
		{"MutatingWebhookConfiguration", cluster.InstallName},
		{"ValidatingWebhookConfiguration", cluster.InstallName},
		{"MutatingWebhookConfiguration", lastConfiguration},
	} {
		config, err := get[admissionv1.ValidatingWebhookConfiguration](ctx, d, admissionQuery(wanted.kind, strings.ToLower(wanted.kind)+"s", wanted.name))
		switch {
		case err != nil:
			return nil, nil, err
		case config == nil:
			missing = append(missing, wanted.kind+" named "+wanted.name)
		default:
			hooks = append(hooks, config.Webhooks...)
		}
	}
	return hooks, missing, nil
}

func (d *doctor) hooks(ctx context.Context) (Result, error) {
	hooks, missing, err := d.readHooks(ctx)
	if err != nil {
		return Result{}, err
	}
	lacksOnlyLast := len(missing) == 1 && strings.HasSuffix(missing[0], lastConfiguration)
	if len(missing) > 0 && !lacksOnlyLast {
		return fault("there is no "+strings.Join(missing, " or "), reinstall)
	}
	uncovered := []string{"pods", "pods/binding", "bindings", cluster.Policies.Plural}
	for _, hook := range hooks {
		// The path is a secret, so it is never printed.
		if service := hook.ClientConfig.Service; service == nil || service.Path == nil {
			return fault("the controller has not registered the path of "+hook.Name, "check that it runs and may patch its webhook configurations: "+d.readLog())
		}
		for _, rule := range hook.Rules {
			uncovered = slices.DeleteFunc(uncovered, func(resource string) bool { return slices.Contains(rule.Resources, resource) })
		}
	}
	if len(uncovered) > 0 {
		return fault("no hook covers "+strings.Join(uncovered, ", "), reinstall)
	}
	if lacksOnlyLast {
		return warning("there is no "+missing[0]+", so a request that another webhook adds to a pod is not wired", reinstall)
	}
	return healthy("%s registered", plural.Count(len(hooks), "hook"))
}

func (d *doctor) certificates(ctx context.Context) (Result, error) {
	hooks, _, err := d.readHooks(ctx)
	if err != nil {
		return Result{}, err
	} else if len(hooks) == 0 {
		return Result{}, errNotInstalled
	}
	fix := "the controller renews it, or cert-manager if you mount one: " + d.readLog()
	var soonest *x509.Certificate
	for _, hook := range hooks {
		authorities, err := cert.ParseCertsPEM(hook.ClientConfig.CABundle)
		if err != nil {
			return fault(hook.Name+" has no valid caBundle", fix)
		}
		// During a rotation, the bundle holds the old authority too.
		newest := slices.MaxFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		if soonest == nil || newest.NotAfter.Before(soonest.NotAfter) {
			soonest = newest
		}
	}
	until := soonest.NotAfter.UTC().Format(time.RFC3339)
	switch left := soonest.NotAfter.Sub(d.now); {
	case left <= 0:
		return fault("the hooks' certificate authority expired at "+until, fix)
	case left < soonest.NotAfter.Sub(soonest.NotBefore)/10:
		return warning("the hooks' certificate authority expires at "+until, fix)
	}
	return healthy("the hooks' certificate authority is valid until %s", until)
}

// probePod asks for something, and passes the restricted Pod Security level.
const probePod = `{"apiVersion": "v1", "kind": "Pod",
	"metadata": {"generateName": "nodeinfo-doctor-", "annotations": {"` + engine.EnvPrefix + `PROBE": "value/probe"}},
	"spec": {"containers": [{"name": "probe", "image": "probe", "securityContext": {
		"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}}]}}`

// admission tries the whole way from the API server to the controller: the
// Service, the network and the serving certificate.
func (d *doctor) admission(ctx context.Context) (Result, error) {
	namespace := d.inv.Namespace
	if !d.inv.Installation.Serves(namespace) {
		namespace = "default"
	}
	if !d.inv.Installation.Serves(namespace) {
		return skipped("namespace "+d.inv.Namespace+" is not served, so no pod can be tried there", "choose another namespace with -n")
	}
	body, err := d.inv.Cluster.DryRun(ctx, cluster.Query{Resource: podResource, Namespace: namespace}, []byte(probePod))
	fix := "check that a replica is ready, and that the API server can reach its port: a firewall or NetworkPolicy may be in the way"
	causes := []string{"secret", "hooks", "selectors", "certificates", "replicas"}
	if i := slices.IndexFunc(causes, d.failed); i >= 0 {
		fix = "mend the fault under " + causes[i] + " first"
	}
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		if strings.Contains(err.Error(), "failed calling webhook") && strings.Contains(err.Error(), engine.Group) {
			return fault("a dry run of a pod failed: "+err.Error(), fix)
		}
		return skipped("a dry run of a pod was refused: "+err.Error(), "choose another namespace with -n")
	} else if err != nil {
		return Result{}, err
	}
	var pod corev1.Pod
	if err := json.Unmarshal(body, &pod); err != nil {
		return Result{}, err
	}
	if !engine.ReadRequest(&pod).Active {
		if d.inv.Installation.Hidden {
			fix = "ask an administrator whether nodeinfo is installed, and serves this namespace"
		}
		return fault("a dry run of a pod in namespace "+namespace+" came back unwired", fix)
	}
	return healthy("a dry run of a pod in namespace %s came back wired", namespace)
}

func (d *doctor) guards(ctx context.Context) (Result, error) {
	const keys, spec = cluster.InstallName + "-owned-keys", cluster.InstallName + "-pod-spec"
	enforced := map[string]bool{}
	for _, name := range []string{keys, spec} {
		policy, err := get[admissionv1.ValidatingAdmissionPolicy](ctx, d, admissionQuery("ValidatingAdmissionPolicy", "validatingadmissionpolicies", name))
		if err != nil {
			return Result{}, err
		}
		binding, err := get[admissionv1.ValidatingAdmissionPolicyBinding](ctx, d, admissionQuery("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", name))
		if err != nil {
			return Result{}, err
		}
		enforced[name] = policy != nil && binding != nil && binding.Spec.PolicyName == name && slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny)
	}
	switch {
	case !enforced[keys]:
		return fault("ValidatingAdmissionPolicy "+keys+" is not enforced, so tenants can edit their pods' values", reinstall)
	case !enforced[spec]:
		return warning("ValidatingAdmissionPolicy "+spec+" is not enforced, so the controller could change pod specs", "unless you turned it off, "+reinstall)
	}
	return healthy("%s and %s are enforced", keys, spec)
}
