package state

import (
	"fmt"
	"slices"
)

// Options configure a State.
type Options struct {
	// Unserved holds the namespaces whose pods are given nothing.
	Unserved  []string
	Freshness Freshness
}

// Serves reports whether the pods of a namespace are answered.
func (o Options) Serves(namespace string) bool { return !slices.Contains(o.Unserved, namespace) }

// Freshness is how recent the inputs are from which a pod is answered as it is
// placed on a node. It can serve as a command-line flag.
type Freshness string

// The kinds of freshness.
const (
	// Live inputs held at some moment since the pod was submitted.
	Live Freshness = "live"
	// Watched inputs held within the time that a watch may be silent.
	Watched Freshness = "watched"
)

func (f Freshness) String() string { return string(f) }

// Set reads the flag's text.
func (f *Freshness) Set(text string) error {
	if Freshness(text) != Live && Freshness(text) != Watched {
		return fmt.Errorf("write %s or %s", Live, Watched)
	}
	*f = Freshness(text)
	return nil
}
