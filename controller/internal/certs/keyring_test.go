package certs

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"
)

const host = "nodeinfo.own.svc"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func leaves(r keyring) (all []*x509.Certificate) {
	for _, c := range r.all() {
		all = append(all, c.certificate.Leaf)
	}
	return all
}

// checkCall returns nil if an API server that was told of one keyring can call a replica that has the other.
func checkCall(apiServer, replica keyring, now time.Time) error {
	bundle := must(mergeBundle(nil, leaves(apiServer), now))
	options := x509.VerifyOptions{Roots: must(cert.NewPoolFromBytes(bundle)), DNSName: host, CurrentTime: now}
	if _, err := replica.current.certificate.Leaf.Verify(options); err != nil {
		return err
	}
	if !replica.accepts(apiServer.current.path) {
		return errors.New("the path is refused")
	}
	return nil
}

func TestPartiesOneStepApartAlwaysAgree(t *testing.T) {
	now := time.Now()
	at := rotation{host: host, lifetime: 24 * time.Hour, now: now, settled: true}
	r := must(keyring{}.step(at))
	paths := []string{r.current.path}
	for hour := range 24 * 5 {
		at.now = now.Add(time.Duration(hour) * time.Hour)
		at.serving = r.current
		stored := parseKeyring(r.data(), host, at.now)
		if hour == 60 {
			stored = keyring{} // the Secret is emptied
		}
		next := must(stored.step(at))
		if err := errors.Join(checkCall(r, next, at.now), checkCall(next, r, at.now)); err != nil {
			t.Fatalf("hour %d: %v", hour, err)
		}
		r = next
		paths = append(paths, next.current.path)
	}
	if count := len(slices.Compact(paths)); count < 7 || count > 9 || r.accepts(paths[0]) {
		t.Errorf("%d credentials were used, and the first is accepted: %v", count, r.accepts(paths[0]))
	}
}

func TestRotationWaitsForTheOthers(t *testing.T) {
	at := rotation{host: host, lifetime: time.Hour, now: time.Now()}
	older := must(newCredential(host, at.now, time.Hour))
	newer := must(newCredential(host, at.now, time.Hour))
	for _, r := range []keyring{{current: older, next: newer}, {previous: older, current: newer}} {
		if must(r.step(at)) != r {
			t.Error("stepped before it had settled")
		}
	}
}

func TestUnusableCredentialsAreDropped(t *testing.T) {
	now := time.Now()
	r := parseKeyring(map[string][]byte{
		"previous.pem": []byte("junk"),
		"current.pem":  must(newCredential(host, now.Add(-2*time.Hour), time.Hour)).pem,
		"next.pem":     must(newCredential("other", now, time.Hour)).pem,
	}, host, now)
	if r != (keyring{}) || r.accepts("") {
		t.Errorf("kept %v", r)
	}
}

func TestSecretPathGoesOnlyToOurWebhooksThatFailOpen(t *testing.T) {
	const hook = `{"failurePolicy": %q, "clientConfig": {"service": {"name": "nodeinfo", "namespace": %q%s}}}`
	for text, want := range map[string]bool{
		fmt.Sprintf(hook, "Ignore", "own", ""):                        true,
		fmt.Sprintf(hook, "Ignore", "own", `, "path": "/secret/old"`): true,
		fmt.Sprintf(hook, "Ignore", "own", `, "path": "/wire"`):       false,
		fmt.Sprintf(hook, "Fail", "own", ""):                          false,
		fmt.Sprintf(hook, "Ignore", "other", ""):                      false,
		`{"failurePolicy": "Ignore", "clientConfig": {"url": "x"}}`:   false,
	} {
		var c configuration
		if err := json.Unmarshal([]byte(`{"webhooks": [`+text+`]}`), &c); err != nil {
			t.Fatal(err)
		}
		operations := must(c.edits("own", nil, "/secret/new", time.Now()))
		if got := strings.Contains(fmt.Sprint(operations), "/secret/new"); got != want {
			t.Errorf("%s: got the path: %v", text, got)
		}
	}
}

func TestBundleKeepsMountedCAsUntilTheyExpire(t *testing.T) {
	now := time.Now()
	chain, _, _ := cert.GenerateSelfSignedCertKey(host, nil, nil)
	mounted := must(cert.ParseCertsPEM(chain))[1]
	old := must(newCredential(host, now, time.Hour)).certificate.Leaf
	current := must(newCredential(host, now, time.Hour)).certificate.Leaf
	bundle := must(cert.EncodeCertificates(old, mounted))
	for at, want := range map[time.Time][]*x509.Certificate{
		now:                               {mounted, current},
		mounted.NotAfter.Add(time.Second): {current},
	} {
		got := must(mergeBundle(bundle, []*x509.Certificate{current}, at))
		if string(got) != string(must(mergeBundle(nil, want, at))) {
			t.Errorf("at %s the bundle has %d certificates", at, len(must(cert.ParseCertsPEM(got))))
		}
	}
}
