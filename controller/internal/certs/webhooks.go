package certs

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
)

// configurationRef names one webhook configuration.
type configurationRef struct{ resource, name string }

// The chart's webhook configurations.
var (
	mainMutating = configurationRef{resource: "mutatingwebhookconfigurations", name: objectName}
	// The API server calls configurations in order of name, so this one sees what other webhooks add.
	lastMutating = configurationRef{resource: "mutatingwebhookconfigurations", name: "zzzzzz-" + objectName}
	validating   = configurationRef{resource: "validatingwebhookconfigurations", name: objectName}
)

func (ref configurationRef) listWatch(client rest.Interface) *cache.ListWatch {
	return listWatchOne(client, ref.resource, metav1.NamespaceNone, ref.name)
}

// configuration is the fields that the Keeper reads, which mutating and validating configurations share.
type configuration struct {
	configurationRef
	Metadata metav1.ObjectMeta `json:"metadata"`
	Webhooks []webhook         `json:"webhooks"`
}

type webhook struct {
	Name          string                            `json:"name"`
	Rules         []registration.RuleWithOperations `json:"rules"`
	ClientConfig  registration.WebhookClientConfig  `json:"clientConfig"`
	FailurePolicy registration.FailurePolicyType    `json:"failurePolicy"`
}

// readConfigurations returns the chart's webhook configurations, and notes whether admission
// is turned off. A missing one is no error, since deleting it is how an operator does that.
func (k *Keeper) readConfigurations(ctx context.Context) ([]configuration, error) {
	var found []configuration
	for _, ref := range []configurationRef{mainMutating, validating, lastMutating} {
		request := k.registration.Get().Resource(ref.resource).Name(ref.name).SetHeader("Accept", "application/json")
		text, err := request.DoRaw(ctx)
		// A chart from before 0.2 has no last configuration, and grants no right to read it.
		isMissing := apierrors.IsNotFound(err) || (ref == lastMutating && apierrors.IsForbidden(err))
		if err != nil && !isMissing {
			return nil, fmt.Errorf("reading %s/%s: %w", ref.resource, ref.name, err)
		}
		if ref == mainMutating {
			k.admissionOff.Store(isMissing)
		}
		config := configuration{configurationRef: ref}
		if !isMissing {
			if err := json.Unmarshal(text, &config); err != nil {
				return nil, err
			}
			found = append(found, config)
		}
		if i := config.envHookIn(); ref == lastMutating {
			k.addsEnv.Store(i >= 0 && len(config.Webhooks[i].Rules) > 0)
		}
	}
	return found, nil
}

// publish makes the API server trust the given certificates and call the given secret path, and
// turns the webhook for env vars on or off. It writes only if the configuration differs, and only to the version that was read.
func (k *Keeper) publish(ctx context.Context, config configuration, trusted []*x509.Certificate, path string) error {
	operations, err := config.edits(k.options.Namespace, trusted, path, time.Now())
	if err != nil {
		return err
	}
	changesCredentials := len(operations) > 0
	if isProjected, isKnown := k.options.EnvIsProjected(); isKnown {
		operations = append(operations, config.envHookEdits(isProjected)...)
	}
	if len(operations) == 0 {
		return nil
	}
	precondition := jsonpatch.NewOperation("replace", "/metadata/resourceVersion", config.Metadata.ResourceVersion)
	patch, err := json.Marshal(append(operations, precondition))
	if err != nil {
		return err
	}
	request := k.registration.Patch(types.JSONPatchType).Resource(config.resource).Name(config.name)
	err = request.Param("fieldManager", fieldManager).Body(patch).Do(ctx).Error()
	// Whether or not the write went through, the API server was behind the Secret until
	// now. So the next step of rotation must wait for a whole settle time again.
	if changesCredentials {
		k.unchangedSince = time.Now()
	}
	return err
}

// edits returns the JSON patch that gives the CA bundle and the secret path to the
// webhooks that call the controller's Service in namespace.
func (c configuration) edits(
	namespace string, trusted []*x509.Certificate, path string, now time.Time,
) ([]jsonpatch.Operation, error) {
	var operations []jsonpatch.Operation
	for i, hook := range c.Webhooks {
		service := hook.ClientConfig.Service
		if service == nil || service.Name != objectName || service.Namespace != namespace {
			continue
		}
		clientConfig := fmt.Sprintf("/webhooks/%d/clientConfig", i)
		bundle, err := mergeBundle(hook.ClientConfig.CABundle, trusted, now)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(bundle, hook.ClientConfig.CABundle) {
			operations = append(operations, jsonpatch.NewOperation("add", clientConfig+"/caBundle", bundle))
		}
		if hook.takesSecretPath() && hook.path() != path {
			operations = append(operations, jsonpatch.NewOperation("add", clientConfig+"/service/path", path))
		}
	}
	return operations, nil
}

// path returns the URL path of a webhook that calls a Service, or "" if it has none.
func (w webhook) path() string { return ptr.Deref(w.ClientConfig.Service.Path, "") }

// takesSecretPath reports whether the webhook has no public path, and fails open. One that
// fails closed must never get the secret path, because a failed call shows its URL to the tenant.
func (w webhook) takesSecretPath() bool {
	hasPublicPath := w.path() != "" && !strings.HasPrefix(w.path(), secretPathPrefix)
	return !hasPublicPath && w.FailurePolicy == registration.Ignore
}

// mergeBundle returns a CA bundle of the trusted certificates, sorted so that every replica
// writes the same bytes.
//
// It keeps the old bundle's CAs from elsewhere until they expire. Replicas learn of a new
// mounted CA at different times, and would otherwise undo each other's work.
func mergeBundle(old []byte, trusted []*x509.Certificate, now time.Time) ([]byte, error) {
	// The error is ignored because a damaged bundle is simply replaced.
	kept, _ := cert.ParseCertsPEM(old)
	kept = slices.DeleteFunc(kept, func(c *x509.Certificate) bool {
		return c.Subject.CommonName == selfSignedName || c.NotAfter.Before(now)
	})
	all := slices.Concat(kept, trusted)
	slices.SortFunc(all, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	all = slices.CompactFunc(all, (*x509.Certificate).Equal)
	return cert.EncodeCertificates(all...)
}
