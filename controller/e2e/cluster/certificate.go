//go:build e2e

package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// The files, in a cluster's Dir, of the self-signed certificate that its API server has for webhooks.
const (
	WebhookClientCert = "webhook-client.crt"
	WebhookClientKey  = "webhook-client.key"
)

// Certificate is a serving certificate followed by its CA's, and its key, as PEM.
type Certificate struct{ Chain, Key string }

// NewCertificate makes a serving certificate for a host name.
func NewCertificate(host string) Certificate {
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		panic(err) // only if the system has no randomness
	}
	return Certificate{string(chain), string(key)}
}

func newClientCertificate() (Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Certificate{}, err
	}
	signed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "kube-apiserver"}, key)
	if err != nil {
		return Certificate{}, err
	}
	chain, chainErr := cert.EncodeCertificates(signed)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return Certificate{string(chain), string(keyPEM)}, errors.Join(chainErr, keyErr)
}
