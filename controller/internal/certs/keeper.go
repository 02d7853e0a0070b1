// Package certs keeps the webhooks' serving certificate and secret path, and
// tells the API server of both. Every replica does so, with no leader: each
// write is conditional on what it read.
package certs

import (
	"context"
	"crypto/rand"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/cert"
)

// name is that of the Service, the Secret and two of the webhook configurations.
const name = "nodeinfo"

// Options configure a Keeper.
type Options struct {
	Namespace string
	Lifetime  time.Duration
	// Dir, if set, holds tls.crt, tls.key and ca.crt, to serve in place of a self-made certificate.
	Dir string
}

// Keeper holds one replica's credentials.
type Keeper struct {
	options      Options
	core         corev1client.CoreV1Interface
	registration rest.Interface

	ring    atomic.Pointer[ring]
	serving atomic.Pointer[tls.Certificate]
	// turnedOff is true while the mutating configuration is missing.
	turnedOff atomic.Bool

	// The Secret has had this version, with all of it published, since that time.
	version string
	since   time.Time
}

// NewKeeper returns one that has no credentials until it runs.
func NewKeeper(core corev1client.CoreV1Interface, admissionRegistration rest.Interface, options Options) *Keeper {
	k := &Keeper{options: options, core: core, registration: admissionRegistration}
	k.ring.Store(&ring{})
	return k
}

// Certificate returns the one to serve, or an error until the API server has been told to trust it.
func (k *Keeper) Certificate() (*tls.Certificate, error) {
	if c := k.serving.Load(); c != nil {
		return c, nil
	}
	return nil, errors.New("no serving certificate yet")
}

// IsSecret reports whether a URL path is one that only the API server was told. No
// path is while an operator has turned admission off, so that the last
// configuration, which they need not delete, has no effect either.
func (k *Keeper) IsSecret(path string) bool {
	return !k.turnedOff.Load() && k.ring.Load().accepts(path)
}

// Secret returns a key that the replicas share and no tenant knows. It changes
// with the certificate, and is random until there is one.
func (k *Keeper) Secret() []byte {
	current := k.ring.Load().current
	if current == nil {
		return []byte(rand.Text())
	}
	key := sha512.Sum512_256(current.pem) // another hash than that of the path, which more people can read
	return key[:]
}

// settleTime is the pause between the steps of a rotation. They must fit in the
// last third of the current certificate, which may date from a shorter setting.
func (k *Keeper) settleTime() time.Duration {
	lifetime := k.options.Lifetime
	if current := k.ring.Load().current; current != nil {
		lifetime = min(lifetime, current.expiry().Sub(current.certificate.Leaf.NotBefore)-skew)
	}
	return min(30*time.Second, max(time.Second, lifetime/12))
}

// Run keeps the credentials current until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	changed := make(chan struct{}, 1)
	go watch(ctx, k.core.RESTClient(), "secrets", k.options.Namespace, name, &corev1.Secret{}, changed)
	go watch(ctx, k.registration, mutating.resource, "", mutating.name, &registration.MutatingWebhookConfiguration{}, changed)
	go watch(ctx, k.registration, last.resource, "", last.name, &registration.MutatingWebhookConfiguration{}, changed)
	go watch(ctx, k.registration, validating.resource, "", validating.name, &registration.ValidatingWebhookConfiguration{}, changed)
	for {
		attempt, cancel := context.WithTimeout(ctx, 10*time.Second)
		err := k.sync(attempt)
		cancel()
		// Syncing twice in each settle time keeps up with a rotation even if the watches are dead.
		pause := k.settleTime() / 2
		if err != nil {
			if !apierrors.IsConflict(err) && ctx.Err() == nil {
				slog.Warn("Could not sync the webhooks' credentials", "err", err)
			}
			pause = time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(pause):
		}
	}
}

func watch(ctx context.Context, client rest.Interface, resource, namespace, name string, kind runtime.Object, changed chan<- struct{}) {
	signal := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    kind,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: signal, UpdateFunc: func(_, now any) { signal(now) }, DeleteFunc: signal},
	})
	informer.RunWithContext(ctx)
}

func (k *Keeper) sync(ctx context.Context) error {
	// These are read before the Secret, so a write based on an old Secret meets a conflict.
	configurations, err := k.readConfigurations(ctx)
	if err != nil {
		return err
	}
	r, err := k.syncSecret(ctx)
	if err != nil {
		return err
	}
	k.ring.Store(&r)

	serving := &r.current.certificate
	var trusted []*x509.Certificate
	if k.options.Dir != "" {
		if serving, trusted, err = k.readMounted(); err != nil {
			return err
		}
	}
	for _, c := range r.all() {
		trusted = append(trusted, c.certificate.Leaf)
	}
	for _, c := range configurations {
		wrote, err := k.publish(ctx, c, trusted, r.current.path)
		if wrote {
			k.since = time.Now()
		}
		if err != nil {
			return fmt.Errorf("updating %s/%s: %w", c.resource, c.name, err)
		}
	}
	if old := k.serving.Swap(serving); old == nil || !old.Leaf.Equal(serving.Leaf) {
		slog.Info("Serving a new certificate", "expires", serving.Leaf.NotAfter)
	}
	return nil
}

func (k *Keeper) host() string { return name + "." + k.options.Namespace + ".svc" }

func (k *Keeper) syncSecret(ctx context.Context) (ring, error) {
	secrets := k.core.Secrets(k.options.Namespace)
	secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return ring{}, fmt.Errorf("reading the Secret that the chart creates: %w", err)
	}
	now := time.Now()
	if secret.ResourceVersion != k.version {
		k.version, k.since = secret.ResourceVersion, now
	}
	stored := parseRing(secret.Data, k.host(), now)
	r, err := stored.step(rotation{
		host: k.host(), lifetime: k.options.Lifetime, now: now, settled: now.Sub(k.since) >= k.settleTime(), serving: k.ring.Load().current,
	})
	if err == nil && r != stored {
		secret.Data = r.data()
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: name})
	}
	return r, err
}

func (k *Keeper) readMounted() (*tls.Certificate, []*x509.Certificate, error) {
	file := func(name string) string { return filepath.Join(k.options.Dir, name) }
	serving, err := tls.LoadX509KeyPair(file("tls.crt"), file("tls.key"))
	if err != nil {
		return nil, nil, fmt.Errorf("the mounted certificate: %w", err)
	}
	if err := serving.Leaf.VerifyHostname(k.host()); err != nil {
		return nil, nil, fmt.Errorf("the mounted certificate: %w", err)
	}
	authorities, err := cert.CertsFromFile(file("ca.crt"))
	if err != nil {
		return nil, nil, fmt.Errorf("the mounted certificate's CA: %w", err)
	}
	return &serving, authorities, nil
}
