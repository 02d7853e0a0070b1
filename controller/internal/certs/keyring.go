package certs

import (
	"crypto/subtle"
	"slices"
	"time"
)

// The keys of the Secret's data.
const (
	previousKey = "previous.pem"
	currentKey  = "current.pem"
	nextKey     = "next.pem"
)

// keyring is the content of the Secret. Each of its credentials may be nil.
//
// The API server trusts all three certificates and each replica accepts all three paths,
// but only current is served and published. A new credential enters as next, and an old
// one leaves as previous. So two parties that are one step of a rotation apart can always
// talk to each other.
type keyring struct{ previous, current, next *credential }

// parseKeyring reads the Secret's data. It leaves out what is damaged, expired or for another host.
func parseKeyring(data map[string][]byte, host string, now time.Time) keyring {
	return keyring{
		previous: usableCredential(data[previousKey], host, now),
		current:  usableCredential(data[currentKey], host, now),
		next:     usableCredential(data[nextKey], host, now),
	}
}

// usableCredential returns nil unless the text is a credential for the host that has not expired.
func usableCredential(text []byte, host string, now time.Time) *credential {
	cred, err := parseCredential(text)
	if err != nil || !cred.expiry().After(now) || cred.certificate.Leaf.VerifyHostname(host) != nil {
		return nil
	}
	return cred
}

// data returns the keyring as the Secret stores it.
func (r keyring) data() map[string][]byte {
	data := map[string][]byte{}
	for key, cred := range map[string]*credential{previousKey: r.previous, currentKey: r.current, nextKey: r.next} {
		if cred != nil {
			data[key] = cred.pem
		}
	}
	return data
}

// all returns the credentials that are not nil.
func (r keyring) all() []*credential {
	return slices.DeleteFunc([]*credential{r.previous, r.current, r.next}, func(cred *credential) bool { return cred == nil })
}

// accepts reports whether path is the secret path of any credential. The time that a
// comparison takes tells a caller nothing about how much of its guess was right.
func (r keyring) accepts(path string) bool {
	for _, cred := range r.all() {
		if subtle.ConstantTimeCompare([]byte(cred.path), []byte(path)) == 1 {
			return true
		}
	}
	return false
}

// rotation is what decides a keyring's next step.
type rotation struct {
	host     string
	lifetime time.Duration
	now      time.Time
	// settled is true once the API server and the other replicas have had time to learn of the keyring as it is.
	settled bool
	// serving is the credential that this replica uses now, or nil.
	serving *credential
}

// step returns the keyring after one step of rotation, or r itself if none is due.
//
// A rotation takes three steps: a new credential is added as next, it becomes current
// while the old one becomes previous, and previous is dropped. The second and the third
// wait until the step before them has settled.
func (r keyring) step(at rotation) (keyring, error) {
	if r.current == nil {
		return startKeyring(at)
	}
	isRotating := r.next != nil || r.previous != nil
	switch {
	case !isRotating && at.needsReplacing(r.current):
		return startRotation(r.current, at)
	case r.next != nil && at.settled:
		return keyring{previous: r.current, current: r.next}, nil
	case r.previous != nil && at.settled:
		return keyring{current: r.current}, nil
	default:
		return r, nil
	}
}

// startKeyring fills a Secret that has no current credential.
func startKeyring(at rotation) (keyring, error) {
	if at.serving != nil && at.serving.expiry().After(at.now) {
		// The Secret was emptied while this replica ran. Rotating away from what is in use leaves no gap.
		return startRotation(at.serving, at)
	}
	first, err := newCredential(at.host, at.now, at.lifetime)
	return keyring{current: first}, err
}

// startRotation returns a keyring in which a new credential waits to replace current.
func startRotation(current *credential, at rotation) (keyring, error) {
	next, err := newCredential(at.host, at.now, at.lifetime)
	return keyring{current: current, next: next}, err
}

// needsReplacing reports whether a credential has less than a third of the lifetime
// left, or has more than all of it, as it does once an operator has shortened the lifetime.
func (at rotation) needsReplacing(cred *credential) bool {
	remaining := cred.expiry().Sub(at.now)
	return remaining < at.lifetime/3 || remaining > at.lifetime+clockSkew
}
