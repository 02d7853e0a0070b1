package pods

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// A pod's record lists its projected keys, each as PART:KEY=ATTRIBUTE. If there is a label among them, it ends
// in pod:UID. A label may be what the pod's owner selects on, so it matters whether the record was copied.
const (
	KeyProjected = ourDomain + "/projected"
	// CarrierPrefix + NAME is the annotation that the projected env var NAME reads.
	CarrierPrefix = "projected." + ourDomain + "/"
)

const (
	uidPrefix = "pod:"
	// RecordOverhead is the most bytes that a record takes besides its entries.
	RecordOverhead = len(KeyProjected + uidPrefix + "00000000-0000-0000-0000-000000000000")
)

// isProjectionKey reports whether an annotation in nodeinfo's domain is one that projections put on pods.
func isProjectionKey(key string) bool {
	return key == KeyProjected || strings.HasPrefix(key, CarrierPrefix)
}

// MetadataKey returns the key under which a target's text stands among the pod's labels or annotations.
func MetadataKey(t results.Target) string {
	if t.Part == results.InEnv {
		return CarrierPrefix + t.Key
	}
	return t.Key
}

// RecordEntry writes one key's part of a record.
func RecordEntry(key results.ProjectedKey) string {
	return string(key.Part) + ":" + key.Key + "=" + string(key.Attribute)
}

// WriteRecord returns the record of some keys, which are sorted. It is empty if they have nothing to list.
func WriteRecord(keys []results.ProjectedKey, uid string) string {
	var entries []string
	hasLabel := false
	for _, key := range keys {
		if key.Attribute != "" {
			entries = append(entries, RecordEntry(key))
			hasLabel = hasLabel || key.Part == results.InLabels
		}
	}
	if hasLabel && uid != "" {
		entries = append(entries, uidPrefix+uid)
	}
	return strings.Join(entries, ",")
}

// ProjectedKeys returns the keys that a pod's record lists, and its carriers, sorted by target.
func ProjectedKeys(pod *corev1.Pod) []results.ProjectedKey {
	listed := parseRecord(pod.Annotations[KeyProjected])
	for key := range pod.Annotations {
		name, isCarrier := strings.CutPrefix(key, CarrierPrefix)
		if target := (results.Target{Part: results.InEnv, Key: name}); isCarrier && listed[target] == "" {
			listed[target] = ""
		}
	}
	if len(listed) == 0 {
		return nil
	}
	keys := make([]results.ProjectedKey, 0, len(listed))
	for _, target := range slices.SortedFunc(maps.Keys(listed), results.Target.Compare) {
		text, isSet := pod.Annotations[MetadataKey(target)]
		if target.Part == results.InLabels {
			text, isSet = pod.Labels[target.Key]
		}
		keys = append(keys, results.ProjectedKey{Target: target, Attribute: listed[target], Text: text, IsSet: isSet})
	}
	return keys
}

// parseRecord drops what the controller could not have written. Anyone can create a pod with a record,
// and must not be able to make the controller take off one of Kubernetes' own keys.
func parseRecord(record string) map[results.Target]attribute.Attribute {
	listed := map[results.Target]attribute.Attribute{}
	for entry := range strings.SplitSeq(record, ",") {
		part, assignment, _ := strings.Cut(entry, ":")
		key, name, isAssignment := strings.Cut(assignment, "=")
		target := results.Target{Part: results.Part(part), Key: key}
		isPart := target.Part == results.InLabels || target.Part == results.InAnnotations || target.Part == results.InEnv
		if !isAssignment || !isPart || len(listed) == MaxProjectedKeys {
			continue
		}
		_, isBad := CheckTarget(target)
		if a, err := attribute.Parse(name); err == nil && !isBad {
			listed[target] = a
		}
	}
	return listed
}
