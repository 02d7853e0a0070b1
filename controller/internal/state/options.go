package state

import (
	"fmt"
	"slices"
	"time"

	"nodeinfo.dev/nodeinfo/controller/internal/certs"
)

// Options configure a State.
type Options struct {
	// Unserved lists the namespaces whose pods are given nothing.
	Unserved []string
	// Freshness applies only as a pod is placed. The leader's decisions are always live.
	Freshness Freshness
	// RequireBaseline takes a cluster with no baseline to have one that approves nothing.
	RequireBaseline bool
	// SettleTime is how long the rules must stay unchanged to have settled. It is at most [LongestUnsettled].
	SettleTime time.Duration
	// PinKey returns the key of the pins as it is now.
	PinKey func() certs.PinKey
	// ProjectionsChanged, if set, is called after each change to a projection's spec. It must not block.
	ProjectionsChanged func()
}

// Serves reports whether the pods of a namespace are given attributes.
func (o Options) Serves(namespace string) bool { return !slices.Contains(o.Unserved, namespace) }

// Freshness says how recent the inputs of a decision must be when a pod is placed
// on a node. It implements flag.Value.
type Freshness string

// The kinds of freshness.
const (
	// Live requires inputs that were current at some moment since the pod was submitted.
	Live Freshness = "live"
	// Watched trusts the watches, so an input may be as old as a watch may be silent.
	Watched Freshness = "watched"
)

func (f Freshness) String() string { return string(f) }

// Set reads the flag's text, and refuses any but the two kinds.
func (f *Freshness) Set(text string) error {
	if Freshness(text) != Live && Freshness(text) != Watched {
		return fmt.Errorf("write %s or %s", Live, Watched)
	}
	*f = Freshness(text)
	return nil
}
