package pods

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"nodeinfo.dev/nodeinfo/engine/internal/attribute"
	"nodeinfo.dev/nodeinfo/engine/results"
)

// Request is what a pod asks for. It is small, and holds no reference to the pod.
type Request struct {
	// Asks is sorted by attribute.
	Asks []results.Ask
	// Active is true if the pod asks for something, or waits for KeyReady.
	// No other pod is ever changed.
	Active bool
	// ReadsFiles is true if some attribute is asked for through a volume.
	ReadsFiles bool

	// reserved is how much of Kubernetes' limit on annotations is not left for attributes.
	reserved int
}

// ReadRequest reads a pod's references and KeyLabels. Shorthand counts only
// once it is wired, and what is malformed asks for nothing.
func ReadRequest(pod *corev1.Pod) Request {
	env, files := referencesOf(pod)
	refs := slices.Concat(env, files)
	wantedAsLabel := map[attribute.Attribute]bool{} // It has a key for every attribute that is asked for.
	for _, ref := range refs {
		if a, asks := ref.attribute(); asks {
			wantedAsLabel[a] = false
		}
	}
	for _, name := range splitList(pod.Annotations[KeyLabels]) {
		if a, err := attribute.Parse(name); err == nil && a != attribute.All {
			wantedAsLabel[a] = true
		}
	}
	if len(wantedAsLabel) == 0 && !slices.ContainsFunc(refs, reference.isSupplied) {
		return Request{}
	}

	isOptional := listedIn(pod, KeyOptional)
	isPinned := listedIn(pod, KeyPinned)
	delete(isPinned, attribute.All)
	var asks []results.Ask
	for a, label := range wantedAsLabel {
		asks = append(asks, results.Ask{Attribute: a, Required: !isOptional[a], Label: label, Pinned: isPinned[a]})
	}
	slices.SortFunc(asks, func(a, b results.Ask) int { return cmp.Compare(a.Attribute, b.Attribute) })
	return Request{
		Asks:       asks,
		Active:     true,
		ReadsFiles: slices.ContainsFunc(files, reference.asksForAttribute),
		reserved:   reservedSize(pod, asks, ProjectedKeys(pod)),
	}
}

// listedIn returns the attributes that one of the pod's annotations lists.
func listedIn(pod *corev1.Pod, key string) map[attribute.Attribute]bool {
	listed := map[attribute.Attribute]bool{}
	for _, name := range splitList(pod.Annotations[key]) {
		listed[attribute.Attribute(name)] = true
	}
	return listed
}

// reservedSize counts the bytes of the pod's own annotations, and the most that the status
// annotations can take. What projections have put on the pod does not count, since it makes way.
func reservedSize(pod *corev1.Pod, asks []results.Ask, projected []results.ProjectedKey) int {
	const longestTime = "2006-01-02T15:04:05.999999999Z"
	size := len(KeyReady+"true") + len(KeyChangedAt+longestTime) + len(KeyMissing) + sizeOfPins(asks)
	for _, ask := range asks {
		size += len(ask.Attribute) + len(",") // Any of them may be listed as missing.
	}
	for key, value := range pod.Annotations {
		if !IsOwned(key) && !isProjectionKey(key) {
			size += len(key) + len(value)
		}
	}
	for _, key := range projected {
		if key.Part == results.InAnnotations && key.IsSet {
			size -= len(key.Key) + len(key.Text)
		}
	}
	return size
}

// Equal reports whether the same decision gives both requests the same delivery.
func (r Request) Equal(other Request) bool {
	return r.Active == other.Active &&
		r.ReadsFiles == other.ReadsFiles &&
		r.reserved == other.reserved &&
		slices.Equal(r.Asks, other.Asks)
}

// Room is how many bytes of annotations are left for attributes, keys included. It is
// negative if not even the status annotations fit.
func (r Request) Room() int { return apivalidation.TotalAnnotationSizeLimitB - r.reserved }
