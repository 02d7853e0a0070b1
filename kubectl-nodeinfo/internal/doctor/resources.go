package doctor

import "nodeinfo.dev/nodeinfo/kubectl-nodeinfo/internal/cluster"

const admissionVersion = "admissionregistration.k8s.io/v1"

// These are the resources that only the doctor reads.
var (
	podResource        = cluster.Resource{APIVersion: "v1", Kind: "Pod", Plural: "pods"}
	eventResource      = cluster.Resource{APIVersion: "v1", Kind: "Event", Plural: "events"}
	secretResource     = cluster.Resource{APIVersion: "v1", Kind: "Secret", Plural: "secrets"}
	deploymentResource = cluster.Resource{APIVersion: "apps/v1", Kind: "Deployment", Plural: "deployments"}
	leaseResource      = cluster.Resource{APIVersion: "coordination.k8s.io/v1", Kind: "Lease", Plural: "leases"}

	validatingWebhookResource = cluster.Resource{
		APIVersion: admissionVersion, Kind: "ValidatingWebhookConfiguration", Plural: "validatingwebhookconfigurations",
	}
	guardResource = cluster.Resource{
		APIVersion: admissionVersion, Kind: "ValidatingAdmissionPolicy", Plural: "validatingadmissionpolicies",
	}
	guardBindingResource = cluster.Resource{
		APIVersion: admissionVersion, Kind: "ValidatingAdmissionPolicyBinding", Plural: "validatingadmissionpolicybindings",
	}
)
