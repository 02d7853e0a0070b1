package cluster

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodeinfo.dev/nodeinfo/engine"
)

// InstallName is the name of the controller's Deployment, Secret and main webhook configurations.
const InstallName = "nodeinfo"

// keyExcluded is the annotation in which the chart lists the namespaces that it leaves out.
// The webhooks' selectors say the same, but some clusters rewrite those.
const keyExcluded = engine.Group + "/excluded-namespaces"

// Installation is what a cluster tells of its controller. The zero value serves every namespace.
type Installation struct {
	// Namespace is the controller's own. It is empty if it is not known.
	Namespace string
	// Excluded holds the other namespaces that are not served.
	Excluded []string
	// Hidden is true if the user may not read the webhook configuration, as most may not.
	Hidden bool
}

// Serves reports whether the controller answers the pods of a namespace.
func (i Installation) Serves(namespace string) bool {
	return (i.Namespace == "" || namespace != i.Namespace) && !slices.Contains(i.Excluded, namespace)
}

// Installation reads what the webhook configuration tells of the controller.
// A cluster that cannot be reached is left for the next read to report.
func (c *Client) Installation(ctx context.Context) Installation {
	configs, err := List[admissionv1.MutatingWebhookConfiguration](ctx, c, Query{Resource: MutatingWebhooks, Name: InstallName})
	installation := Installation{Hidden: apierrors.IsForbidden(err)}
	hasService := func(hook admissionv1.MutatingWebhook) bool { return hook.ClientConfig.Service != nil }
	for _, config := range configs {
		if i := slices.IndexFunc(config.Webhooks, hasService); i >= 0 {
			installation.Namespace = config.Webhooks[i].ClientConfig.Service.Namespace
		}
		if names := config.Annotations[keyExcluded]; names != "" {
			installation.Excluded = strings.Split(names, ",")
		}
	}
	return installation
}

// Admit asks the engine what this installation does with a pod while it works.
func (i Installation) Admit(pod *corev1.Pod) engine.Admission {
	return engine.Admit(pod, engine.AdmitOptions{Unserved: !i.Serves(pod.Namespace)})
}
