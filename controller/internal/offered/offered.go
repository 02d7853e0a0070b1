package offered

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"

	"nodeinfo.dev/nodeinfo/controller/internal/state"
	"nodeinfo.dev/nodeinfo/engine"
	"nodeinfo.dev/nodeinfo/internal/offer"
)

const (
	// rememberedNamespaces bounds the memory of the lists, each of which takes at most 48 KiB.
	rememberedNamespaces = 256
	// maxConfirmations bounds the callers whose live reads are in flight. It is a quarter of
	// the lists of policies that a State allows, which leaves the rest to binds.
	maxConfirmations = 4
	// A namespace may have turnBurst turns at once, and then turnsPerSecond.
	turnsPerSecond = 5
	turnBurst      = 20
	// makeTimeout is how long a list is worked on, and waits in the queue, after its caller has given up.
	makeTimeout = 15 * time.Second
)

// Lister lists what namespaces may ask for. It is safe for concurrent use.
type Lister struct {
	cluster       *state.State
	maker         *maker
	confirmations *semaphore.Weighted
	// making has one call for each namespace whose list is being made, or is in the queue.
	making singleflight.Group

	// mu makes finding or adding an entry one step.
	mu sync.Mutex
	// entries maps the name of a namespace to its *entry.
	entries *lru.Cache
}

// entry is what is remembered of one namespace.
type entry struct {
	turns *rate.Limiter
	// latest is nil until a list has been made.
	latest atomic.Pointer[madeList]
}

// madeList is a list, and what it was made from. It is immutable.
type madeList struct {
	offer.List
	// policies is weak, so that a list does not keep replaced policies in memory.
	policies  weak.Pointer[state.PolicySet]
	namespace *engine.Namespace
	nodes     nodeStamp
}

func (l *madeList) isFrom(inputs state.NamespaceInputs) bool {
	return l.policies == weak.Make(inputs.Policies) && l.namespace.Equal(inputs.Namespace)
}

// New returns a Lister that does no work, and holds no memory, until it is asked.
func New(cluster *state.State) *Lister {
	return &Lister{
		cluster:       cluster,
		maker:         newMaker(cluster),
		confirmations: semaphore.NewWeighted(maxConfirmations),
		entries:       lru.New(rememberedNamespaces),
	}
}

// AwaitTurn slows a namespace that asks without pause. It returns [context.DeadlineExceeded]
// at once if the namespace's turn would not come before ctx ends.
func (c *Lister) AwaitTurn(ctx context.Context, namespace string) error {
	if err := c.entryOf(namespace).turns.Wait(ctx); err != nil {
		return errors.Join(context.DeadlineExceeded, err)
	}
	return nil
}

// Remembered returns a namespace's list if that takes no work, because the watches have reported
// nothing that would change it. Otherwise it returns false. The caller must not change the list.
func (c *Lister) Remembered(namespace string) (offer.List, bool) {
	inputs, err := c.cluster.CachedNamespace(namespace)
	if err != nil {
		return offer.List{}, false
	}
	return c.rememberedFor(inputs)
}

func (c *Lister) rememberedFor(inputs state.NamespaceInputs) (offer.List, bool) {
	latest := c.entryOf(inputs.Namespace.Name()).latest.Load()
	if latest == nil || !latest.isFrom(inputs) || !latest.nodes.isUsable(c.cluster) {
		return offer.List{}, false
	}
	return latest.List, true
}

// List returns a namespace's list, under policies and a Namespace that are as fresh as a bind's.
// If ctx ends first, the work goes on, so that a later call finds it done. The caller must not
// change the list. An error may name a node, so it is not for tenants.
func (c *Lister) List(ctx context.Context, namespace string) (offer.List, error) {
	inputs, err := c.confirm(ctx, namespace)
	if err != nil {
		return offer.List{}, err
	}
	if list, found := c.rememberedFor(inputs); found {
		return list, nil
	}
	for {
		made, err := c.awaitMaking(ctx, inputs)
		if err != nil {
			return offer.List{}, err
		}
		// The list may be one that another caller had asked for, with other inputs.
		if made.isFrom(inputs) {
			return made.List, nil
		}
	}
}

// IsOffered reports whether a namespace would get an attribute on some node. It is asked for each new pod, so it
// makes a list only if none of a few nodes gives the attribute. An error may name a node, so it is not for tenants.
func (c *Lister) IsOffered(ctx context.Context, namespace string, a engine.Attribute) (bool, error) {
	if list, found := c.Remembered(namespace); found && list.NodesWith(a) != offer.Unknown {
		return !list.Lacks(a), nil
	}
	if inputs, err := c.cluster.CachedNamespace(namespace); err == nil {
		if node, found := c.cluster.NodeShowing(inputs, a); found {
			decision, err := c.cluster.DecideOn(ctx, namespace, node)
			if err == nil && decision.Outcome(a).Visible {
				return true, nil
			}
		}
	}
	list, err := c.List(ctx, namespace)
	return err == nil && !list.Lacks(a), err
}

func (c *Lister) confirm(ctx context.Context, namespace string) (state.NamespaceInputs, error) {
	// The time is taken before the wait, so that the reads of those ahead can serve this caller too.
	asked := time.Now()
	if err := c.confirmations.Acquire(ctx, 1); err != nil {
		return state.NamespaceInputs{}, err
	}
	defer c.confirmations.Release(1)
	return c.cluster.ConfirmNamespace(ctx, namespace, asked)
}

// awaitMaking returns the list that is being made for the namespace. If none is, it has one made from the inputs.
func (c *Lister) awaitMaking(ctx context.Context, inputs state.NamespaceInputs) (*madeList, error) {
	namespace := inputs.Namespace.Name()
	done := c.making.DoChan(namespace, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), makeTimeout)
		defer cancel()
		made, err := c.maker.makeList(ctx, inputs)
		if err != nil {
			return nil, err
		}
		c.entryOf(namespace).latest.Store(made)
		return made, nil
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-done:
		if result.Err != nil {
			return nil, result.Err
		}
		return result.Val.(*madeList), nil
	}
}

func (c *Lister) entryOf(namespace string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if remembered, found := c.entries.Get(namespace); found {
		return remembered.(*entry)
	}
	added := &entry{turns: rate.NewLimiter(turnsPerSecond, turnBurst)}
	c.entries.Add(namespace, added)
	return added
}
