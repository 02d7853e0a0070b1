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
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
)

// configurationRef names one webhook configuration.
type configurationRef struct{ resource, name string }

// The chart's webhook configurations.
var (
	mutating   = configurationRef{"mutatingwebhookconfigurations", name}
	validating = configurationRef{"validatingwebhookconfigurations", name}
	// The API server calls configurations in order of name, so this one sees what other webhooks add.
	last = configurationRef{mutating.resource, "zzzzzz-" + name}
)

// configuration is what the two kinds of webhook configuration share.
type configuration struct {
	configurationRef
	Metadata metav1.ObjectMeta `json:"metadata"`
	Webhooks []struct {
		ClientConfig  registration.WebhookClientConfig `json:"clientConfig"`
		FailurePolicy registration.FailurePolicyType   `json:"failurePolicy"`
	} `json:"webhooks"`
}

// readConfigurations leaves out one that is missing: deleting it is how an operator turns admission off.
func (k *Keeper) readConfigurations(ctx context.Context) ([]configuration, error) {
	var found []configuration
	for _, ref := range []configurationRef{mutating, validating, last} {
		text, err := k.registration.Get().Resource(ref.resource).Name(ref.name).SetHeader("Accept", "application/json").DoRaw(ctx)
		if ref == mutating && (err == nil || apierrors.IsNotFound(err)) {
			k.turnedOff.Store(err != nil)
		}
		// A chart from before 0.2 has no last configuration, and grants no right to read it.
		if apierrors.IsNotFound(err) || ref == last && apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading %s/%s: %w", ref.resource, ref.name, err)
		}
		c := configuration{configurationRef: ref}
		if err := json.Unmarshal(text, &c); err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	return found, nil
}

// publish makes the API server trust the given certificates and call the secret
// path. It reports whether that took a write.
func (k *Keeper) publish(ctx context.Context, c configuration, trusted []*x509.Certificate, path string) (bool, error) {
	operations, err := c.edits(k.options.Namespace, trusted, path, time.Now())
	if err != nil || len(operations) == 0 {
		return false, err
	}
	patch, err := json.Marshal(append(operations, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", c.Metadata.ResourceVersion)))
	if err != nil {
		return false, err
	}
	return true, k.registration.Patch(types.JSONPatchType).Resource(c.resource).Name(c.name).Param("fieldManager", name).Body(patch).Do(ctx).Error()
}

func (c configuration) edits(namespace string, trusted []*x509.Certificate, path string, now time.Time) ([]jsonpatch.Operation, error) {
	var operations []jsonpatch.Operation
	for i, hook := range c.Webhooks {
		service, at := hook.ClientConfig.Service, fmt.Sprintf("/webhooks/%d/clientConfig", i)
		if service == nil || service.Name != name || service.Namespace != namespace {
			continue
		}
		bundle, err := mergeBundle(hook.ClientConfig.CABundle, trusted, now)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(bundle, hook.ClientConfig.CABundle) {
			operations = append(operations, jsonpatch.NewOperation("add", at+"/caBundle", bundle))
		}
		// A failed call to a webhook that fails closed shows its URL to the tenant.
		old := ptr.Deref(service.Path, "")
		if hook.FailurePolicy == registration.Ignore && old != path && (old == "" || strings.HasPrefix(old, secretPrefix)) {
			operations = append(operations, jsonpatch.NewOperation("add", at+"/service/path", path))
		}
	}
	return operations, nil
}

// mergeBundle keeps CAs from elsewhere until they expire. Replicas learn of a
// new mounted CA at different times, and would otherwise undo each other's work.
func mergeBundle(old []byte, trusted []*x509.Certificate, now time.Time) ([]byte, error) {
	kept, _ := cert.ParseCertsPEM(old) // a damaged bundle is replaced
	kept = slices.DeleteFunc(kept, func(c *x509.Certificate) bool { return c.Subject.CommonName == issuer || c.NotAfter.Before(now) })
	all := slices.Concat(kept, trusted)
	slices.SortFunc(all, func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return cert.EncodeCertificates(slices.CompactFunc(all, (*x509.Certificate).Equal)...)
}
