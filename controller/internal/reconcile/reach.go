package reconcile

import "nodeinfo.dev/nodeinfo/engine"

// matcher is a compiled policy or projection.
type matcher interface {
	comparable
	Matches(*engine.Namespace) bool
}

// reach counts the namespaces that each policy, or each projection, matches. It evaluates a match only
// for what has changed since the last count. The zero value has counted nothing yet.
type reach[T matcher] struct {
	namespaces map[*engine.Namespace]bool
	counts     map[T]int32
}

// count returns the number of namespaces for each matcher. One of either that changes must get a new pointer.
func (r *reach[T]) count(matchers []T, namespaces []*engine.Namespace) map[T]int32 {
	current := make(map[*engine.Namespace]bool, len(namespaces))
	var added, removed []*engine.Namespace
	for _, namespace := range namespaces {
		current[namespace] = true
		if !r.namespaces[namespace] {
			added = append(added, namespace)
		}
	}
	for namespace := range r.namespaces {
		if !current[namespace] {
			removed = append(removed, namespace)
		}
	}

	counts := make(map[T]int32, len(matchers))
	for _, m := range matchers {
		if before, isCounted := r.counts[m]; isCounted {
			counts[m] = before + countMatches(m, added) - countMatches(m, removed)
		} else {
			counts[m] = countMatches(m, namespaces)
		}
	}
	r.namespaces, r.counts = current, counts
	return counts
}

func countMatches[T matcher](m T, namespaces []*engine.Namespace) int32 {
	var count int32
	for _, namespace := range namespaces {
		if m.Matches(namespace) {
			count++
		}
	}
	return count
}
