package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	secretPathPrefix = "/secret/"
	// selfSignedName is the common name of the controller's own certificates. It tells
	// them from the others in a CA bundle.
	selfSignedName = "nodeinfo self-signed"
	// clockSkew is how far behind the API server's clock may be. Certificates are backdated by that much.
	clockSkew = time.Hour
)

// credential is a self-signed serving certificate, and the secret path that is derived
// from its private key. The two are replaced together.
type credential struct {
	// pem is the certificate followed by its private key, as the Secret stores them.
	pem         []byte
	certificate tls.Certificate
	path        string
}

// newCredential makes a certificate for host that is its own CA, so that it can go straight into a CA bundle.
func newCredential(host string, now time.Time, lifetime time.Duration) (*credential, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: selfSignedName},
		DNSNames:              []string{host},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
	return parseCredential(append(certificatePEM, keyPEM...))
}

// parseCredential reads PEM text that has both a certificate and its private key.
func parseCredential(text []byte) (*credential, error) {
	certificate, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(text)
	return &credential{pem: text, certificate: certificate, path: secretPathPrefix + hex.EncodeToString(digest[:])}, nil
}

func (c *credential) expiry() time.Time { return c.certificate.Leaf.NotAfter }

// lifetime returns the lifetime that the credential was made with.
func (c *credential) lifetime() time.Duration {
	return c.expiry().Sub(c.certificate.Leaf.NotBefore) - clockSkew
}
