package certs

import (
	"context"
	"crypto/rand"
	"crypto/sha512"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const (
	// objectName is the name of the Service, the Secret and two of the webhook configurations.
	objectName   = "nodeinfo"
	fieldManager = "nodeinfo"

	syncTimeout = 10 * time.Second
	// retryDelay is the pause after a sync that failed.
	retryDelay = time.Second
	// upgradePollInterval is the pause between syncs while a replica of 0.2 runs, whose end no watch reports.
	upgradePollInterval = 2 * time.Second
)

// Options configure a Keeper.
type Options struct {
	// Namespace is the controller's own, which has its Service and its Secret.
	Namespace string
	// Lifetime is how long each self-made certificate and secret path lasts.
	Lifetime time.Duration
	// Dir, if set, has tls.crt, tls.key and ca.crt, to serve in place of a self-made
	// certificate. The secret path still comes from the self-made one.
	Dir string
	// PinsAreSigned reports whether it is known that no pod is left with a pin that release 0.2 made.
	PinsAreSigned func() bool
	// EnvIsProjected reports whether some projection has an env var, if that is known.
	EnvIsProjected func() (isProjected, isKnown bool)
}

// Keeper keeps one replica's credentials current. It is safe for concurrent use.
type Keeper struct {
	options      Options
	core         corev1client.CoreV1Interface
	registration rest.Interface

	keyring atomic.Pointer[keyring]
	serving atomic.Pointer[tls.Certificate]
	pinKey  atomic.Pointer[PinKey]
	// admissionOff is true while the main mutating configuration is missing.
	admissionOff atomic.Bool
	addsEnv      atomic.Bool
	// changed carries a signal while a sync is due.
	changed chan struct{}

	// secretVersion is the resource version of the Secret at the last sync. unchangedSince
	// is when this replica first saw that version, or last wrote to a webhook configuration
	// if that is later. Only the goroutine of Run uses the two.
	secretVersion  string
	unchangedSince time.Time
}

// NewKeeper returns a Keeper that has no credentials until it runs.
func NewKeeper(core corev1client.CoreV1Interface, admissionRegistration rest.Interface, options Options) *Keeper {
	k := &Keeper{options: options, core: core, registration: admissionRegistration, changed: make(chan struct{}, 1)}
	k.keyring.Store(&keyring{})
	k.pinKey.Store(&PinKey{})
	return k
}

// Certificate returns the certificate to serve, or an error until the API server has been told to trust one.
func (k *Keeper) Certificate() (*tls.Certificate, error) {
	if certificate := k.serving.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("no serving certificate yet")
}

// IsSecret reports whether a URL path is one that only the API server was told.
//
// An operator turns admission off by deleting the main mutating configuration. No path
// is secret then, so the last configuration, which they need not delete, has no effect either.
func (k *Keeper) IsSecret(path string) bool {
	return !k.admissionOff.Load() && k.keyring.Load().accepts(path)
}

// SharedKey returns a key that all replicas have and no tenant knows. It changes with
// the self-made certificate, and is random until there is one.
func (k *Keeper) SharedKey() []byte {
	current := k.keyring.Load().current
	if current == nil {
		return []byte(rand.Text())
	}
	// The secret path is a SHA-256 of the same text, and more people can read that, so the key needs another hash.
	key := sha512.Sum512_256(current.pem)
	return key[:]
}

// PinKey returns the key of the pins. It is there by the time that [Keeper.Certificate] is.
func (k *Keeper) PinKey() PinKey { return *k.pinKey.Load() }

// Run keeps the credentials current until ctx ends. It syncs whenever the Secret or a
// webhook configuration changes, and also on a timer.
func (k *Keeper) Run(ctx context.Context) {
	k.watchObjects(ctx)
	for {
		syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
		err := k.sync(syncCtx)
		cancel()

		// Syncing twice in each settle time keeps up with a rotation even if the watches are dead.
		pause := k.settleTime() / 2
		if _, isKnown := k.options.EnvIsProjected(); !isKnown {
			pause = min(pause, retryDelay)
		}
		if k.PinKey().UpgradedAt.Equal(notYet) {
			pause = min(pause, upgradePollInterval)
		}
		if err != nil {
			pause = retryDelay
			// A conflict means only that another replica wrote first.
			if !apierrors.IsConflict(err) && ctx.Err() == nil {
				slog.Warn("Could not sync the webhooks' credentials", "err", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-k.changed:
		case <-time.After(pause):
		}
	}
}

// watchObjects asks for a sync after any change to the Secret or a webhook configuration, until ctx ends.
func (k *Keeper) watchObjects(ctx context.Context) {
	secret := listWatchOne(k.core.RESTClient(), "secrets", k.options.Namespace, objectName)
	go watch(ctx, secret, &corev1.Secret{}, k.Resync)
	go watch(ctx, mainMutating.listWatch(k.registration), &registration.MutatingWebhookConfiguration{}, k.Resync)
	go watch(ctx, lastMutating.listWatch(k.registration), &registration.MutatingWebhookConfiguration{}, k.Resync)
	go watch(ctx, validating.listWatch(k.registration), &registration.ValidatingWebhookConfiguration{}, k.Resync)
}

// listWatchOne selects one object by name, which is all that the controller's role allows.
func listWatchOne(client rest.Interface, resource, namespace, name string) *cache.ListWatch {
	return cache.NewListWatchFromClient(client, resource, namespace, fields.OneTermEqualSelector("metadata.name", name))
}

// watch calls onChange whenever an object of the source is added, updated or deleted, until ctx ends.
func watch(ctx context.Context, source cache.ListerWatcher, objectType runtime.Object, onChange func()) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    objectType,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { onChange() },
			UpdateFunc: func(_, _ any) { onChange() },
			DeleteFunc: func(any) { onChange() },
		},
	})
	informer.RunWithContext(ctx)
}
