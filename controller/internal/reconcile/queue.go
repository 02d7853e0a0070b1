package reconcile

import (
	"time"

	"k8s.io/client-go/util/workqueue"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
)

const (
	// A pod that fails is retried after firstRetryDelay, which doubles up to a limit: for most queues, maxRetryDelay.
	firstRetryDelay = 50 * time.Millisecond
	maxRetryDelay   = 30 * time.Second

	// maxHeldInARow is how many held pods are served before one other pod is. If held pods
	// always went first, a namespace that kept making them could put off every withdrawal.
	maxHeldInARow = 4
)

// podQueue is the pods that are waiting to be synced.
type podQueue = workqueue.TypedRateLimitingInterface[state.Key]

// newPodQueue returns a workqueue that serves pods in the order of a fairQueue.
func newPodQueue(maxDelay time.Duration, isHeld func(state.Key) bool) podQueue {
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[state.Key]{Queue: &fairQueue{isHeld: isHeld}})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[state.Key]{Queue: ordered})
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[state.Key](firstRetryDelay, maxDelay)
	return workqueue.NewTypedRateLimitingQueueWithConfig(backoff,
		workqueue.TypedRateLimitingQueueConfig[state.Key]{DelayingQueue: delaying})
}

// fairQueue puts held pods first, and lets namespaces take turns. It implements
// [workqueue.Queue], so the workqueue around it does the locking and drops duplicates.
type fairQueue struct {
	isHeld       func(state.Key) bool
	held, others roundRobin
	// heldInARow counts the held pods that were served since the last other one.
	heldInARow int
}

// Touch is called when a queued pod is added again, and leaves it where it is. A pod is
// held from the change that first queues it, so its place is right already.
func (*fairQueue) Touch(state.Key) {}

func (q *fairQueue) Len() int { return q.held.size + q.others.size }

func (q *fairQueue) Push(key state.Key) {
	if q.isHeld(key) {
		q.held.push(key)
	} else {
		q.others.push(key)
	}
}

// Pop is called only when the queue is not empty.
func (q *fairQueue) Pop() state.Key {
	heldGoesNext := q.held.size > 0 && q.heldInARow < maxHeldInARow
	if heldGoesNext || q.others.size == 0 {
		q.heldInARow++
		return q.held.pop()
	}
	q.heldInARow = 0
	return q.others.pop()
}

// roundRobin is a queue that serves one pod of each namespace in turn. Its zero value is empty.
type roundRobin struct {
	// namespaces lists those that have pods waiting, with the next to be served first.
	namespaces []string
	// podNames has the waiting pods of each namespace, oldest first.
	podNames map[string][]string
	size     int
}

func (r *roundRobin) push(key state.Key) {
	if r.podNames == nil {
		r.podNames = map[string][]string{}
	}
	if len(r.podNames[key.Namespace]) == 0 {
		r.namespaces = append(r.namespaces, key.Namespace)
	}
	r.podNames[key.Namespace] = append(r.podNames[key.Namespace], key.Name)
	r.size++
}

func (r *roundRobin) pop() state.Key {
	namespace := r.namespaces[0]
	r.namespaces = r.namespaces[1:]
	names := r.podNames[namespace]
	if len(names) > 1 {
		r.podNames[namespace] = names[1:]
		r.namespaces = append(r.namespaces, namespace)
	} else {
		delete(r.podNames, namespace)
	}
	r.size--
	return state.Key{Namespace: namespace, Name: names[0]}
}
