package certs

import (
	"crypto/subtle"
	"slices"
	"time"
)

// ring is the content of the Secret. All three credentials are trusted by the
// API server and accepted by each replica, and current is the one in use. A new
// one enters as next and an old one leaves as previous, so parties that are one
// step apart always agree.
type ring struct{ previous, current, next *credential }

func (r *ring) slots() map[string]**credential {
	return map[string]**credential{"previous.pem": &r.previous, "current.pem": &r.current, "next.pem": &r.next}
}

// parseRing leaves out what is damaged, expired or for another host.
func parseRing(data map[string][]byte, host string, now time.Time) ring {
	var r ring
	for key, slot := range r.slots() {
		if c, err := parseCredential(data[key]); err == nil && c.expiry().After(now) && c.certificate.Leaf.VerifyHostname(host) == nil {
			*slot = c
		}
	}
	return r
}

func (r ring) data() map[string][]byte {
	data := map[string][]byte{}
	for key, slot := range r.slots() {
		if *slot != nil {
			data[key] = (*slot).pem
		}
	}
	return data
}

func (r ring) all() []*credential {
	return slices.DeleteFunc([]*credential{r.previous, r.current, r.next}, func(c *credential) bool { return c == nil })
}

func (r ring) accepts(path string) bool {
	return slices.ContainsFunc(r.all(), func(c *credential) bool { return subtle.ConstantTimeCompare([]byte(c.path), []byte(path)) == 1 })
}

// rotation is what decides a ring's next step.
type rotation struct {
	host     string
	lifetime time.Duration
	now      time.Time
	// settled is true once everyone has had time to learn of the ring as it is.
	settled bool
	// serving is what this replica uses now, if anything.
	serving *credential
}

// step returns r itself if nothing is due.
func (r ring) step(at rotation) (ring, error) {
	var err error
	switch {
	case r.current == nil && at.serving != nil && at.serving.expiry().After(at.now):
		// The Secret was emptied. Moving on from what is in use leaves no gap.
		r = ring{current: at.serving}
		r.next, err = newCredential(at.host, at.now, at.lifetime)
	case r.current == nil:
		r = ring{}
		r.current, err = newCredential(at.host, at.now, at.lifetime)
	case r.next != nil || r.previous != nil:
		if at.settled && r.next != nil {
			r = ring{previous: r.current, current: r.next}
		} else if at.settled {
			r.previous = nil
		}
	case r.current.expiry().Sub(at.now) < at.lifetime/3 || r.current.expiry().Sub(at.now) > at.lifetime+skew:
		r.next, err = newCredential(at.host, at.now, at.lifetime)
	}
	return r, err
}
