package pods

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"nodeinfo.dev/nodeinfo/engine/results"
)

// MaxProjectedKeys is the most keys that one projection has, and that one pod gets from all of them.
const MaxProjectedKeys = 64

// controllerLabels are those that Kubernetes' controllers set, and that have no domain.
var controllerLabels = []string{
	appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, "pod-template-generation", "job-name", "controller-uid",
}

// IsTopologyLabel reports whether Kubernetes copies a label from the node to the pod, which it does from 1.35 on.
func IsTopologyLabel(key string) bool {
	return key == corev1.LabelTopologyZone || key == corev1.LabelTopologyRegion
}

// IsInOurDomain reports whether a key is under nodeinfo.dev, however it is capitalized.
func IsInOurDomain(key string) bool { return isInOurDomain(strings.ToLower(key)) }

// CheckTarget says why no projection may set a target. The problem has no path.
func CheckTarget(t results.Target) (p results.Problem, isBad bool) {
	if t.Part == results.InEnv {
		return checkEnvName(t.Key)
	}
	isLabel := t.Part == results.InLabels
	checked := t.Key
	if !isLabel {
		checked = strings.ToLower(t.Key) // Kubernetes checks annotation keys in lower case.
	}
	switch {
	case len(validation.IsQualifiedName(checked)) > 0:
		p.Message = fmt.Sprintf("%q is not a valid %s key", t.Key, t.Part)
		p.Hint = "write DOMAIN/NAME or NAME, where NAME has up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
	case isInOurDomain(checked):
		p.Message = fmt.Sprintf("%q is in nodeinfo's own domain", t.Key)
		p.Hint = "use a domain of yours, as in example.com/rack"
	case isLabel && IsTopologyLabel(t.Key):
		p.Message = fmt.Sprintf("Kubernetes sets the label %q itself, from 1.35 on", t.Key)
		p.Hint = "project it as an annotation, or under another key"
	case isKubernetesKey(checked) || isLabel && slices.Contains(controllerLabels, t.Key):
		p.Message = fmt.Sprintf("%q is one of Kubernetes' own keys", t.Key)
		p.Hint = "use a domain of yours: of Kubernetes' own, only topology.kubernetes.io/* and node.kubernetes.io/* can be projected"
	default:
		return p, false
	}
	return p, true
}

// isKubernetesKey reports whether Kubernetes may act on a pod's key. Two of its domains only describe nodes.
func isKubernetesKey(key string) bool {
	domain, _, hasDomain := strings.Cut(key, "/")
	if !hasDomain || domain == "topology.kubernetes.io" || domain == "node.kubernetes.io" {
		return false
	}
	return strings.HasSuffix("."+domain, ".kubernetes.io") || strings.HasSuffix("."+domain, ".k8s.io")
}

func checkEnvName(name string) (p results.Problem, isBad bool) {
	switch {
	case len(validation.IsEnvVarName(name)) > 0 || len(validation.IsQualifiedName(strings.ToLower(CarrierPrefix+name))) > 0:
		p.Message = fmt.Sprintf("%q cannot be the name of a projected env var", name)
		p.Hint = "use up to 63 letters, digits, '-', '_' and '.', with a letter first, and a letter or digit last"
	case name == gateEnv:
		p.Message, p.Hint = fmt.Sprintf("%q is the gate's env var", name), "choose another name"
	case name == "PATH":
		p.Message, p.Hint = `a container would not find its program with another "PATH"`, "choose another name"
	default:
		return p, false
	}
	return p, true
}
