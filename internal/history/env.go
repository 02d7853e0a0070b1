package history

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/engine/api/v1alpha1"
)

// EnvConditionType is the pod condition whose message is the record of its projected env vars. That is a [History]
// in which the name of an env var stands for an attribute. A pod that never asked has no [engine.KeyChangedAt].
const EnvConditionType corev1.PodConditionType = v1alpha1.Group + "/ProjectedEnvChanged"

// UnknownText is the fingerprint of a text that was taken away with no record.
const UnknownText = "unknown"

// EnvMessage returns the record of a pod's projected env vars, still encoded. It is empty if none has changed.
func EnvMessage(pod *corev1.Pod) string { return messageOf(pod, EnvConditionType) }

// ParseEnv reads such a record. One that is damaged is empty.
func ParseEnv(message string) History {
	var recorded History
	if json.Unmarshal([]byte(message), &recorded) != nil {
		return History{}
	}
	return recorded
}

// EnvName returns what stands for a projected env var in its record.
func EnvName(name string) engine.Attribute { return engine.Attribute(name) }

// EnvCondition is [History.Condition] for the record of projected env vars.
func (h History) EnvCondition(added []Change) corev1.PodCondition {
	condition := h.Condition(added)
	condition.Type = EnvConditionType
	return condition
}
