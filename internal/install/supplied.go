package install

import (
	"bytes"
	"context"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/graft/graft/tlsutil"
)

// A bundle that follows many changes of CA sheds the oldest beyond this many.
const maxFormerCAs = 4

// supplied is the trust of a certificate that someone else issues. It only adds
// to a caBundle, because other replicas may still have the previous files.
type supplied struct {
	certFile string

	certPEM, caPEM []byte
	chain          []*x509.Certificate
	// roots are those of a ca.crt beside the certificate, if there is one.
	roots []*x509.Certificate
	// wanted saves verifying the chain against the same bundles at every sync.
	wanted map[string][]byte
}

func (s *supplied) refresh(context.Context) error {
	if err := s.read(); err != nil && s.chain == nil {
		return fmt.Errorf("read the serving certificate: %w", err)
	}
	// The reloader reports files that go bad later; both keep the last good ones.
	return nil
}

func (s *supplied) read() error {
	certPEM, err := os.ReadFile(s.certFile)
	if err != nil {
		return err
	}
	caPEM, _ := os.ReadFile(filepath.Join(filepath.Dir(s.certFile), "ca.crt")) // it is optional
	if s.chain != nil && bytes.Equal(certPEM, s.certPEM) && bytes.Equal(caPEM, s.caPEM) {
		return nil
	}
	chain, err := tlsutil.ParseCertificates(certPEM)
	if err != nil {
		return fmt.Errorf("%s: %w", s.certFile, err)
	}
	roots, _ := tlsutil.ParseCertificates(caPEM)
	*s = supplied{certFile: s.certFile, certPEM: certPEM, caPEM: caPEM, chain: chain, roots: roots, wanted: map[string][]byte{}}
	return nil
}

func (s *supplied) bundleFor(c *configuration, w webhook) []byte {
	if c.injected || s.chain == nil {
		return w.caBundle
	}
	bundle, known := s.wanted[string(w.caBundle)]
	if !known {
		bundle = extendBundle(w.caBundle, s.chain, s.roots)
		s.wanted[string(w.caBundle)] = bundle
	}
	return bundle
}

func (s *supplied) confirm(context.Context) error { return nil }

func (s *supplied) published(bool) {}

// extendBundle returns bundle with the roots that it lacks. If chain still does
// not verify, its own last certificate is added too.
func extendBundle(bundle []byte, chain, roots []*x509.Certificate) []byte {
	held, _ := tlsutil.ParseCertificates(bundle) // an unreadable one holds nothing
	needed := roots
	if !verifies(chain, slices.Concat(held, roots)) {
		needed = slices.Concat(roots, chain[len(chain)-1:])
	}
	if !slices.ContainsFunc(needed, func(cert *x509.Certificate) bool { return !slices.ContainsFunc(held, cert.Equal) }) {
		return bundle
	}
	former := slices.DeleteFunc(held, func(cert *x509.Certificate) bool { return slices.ContainsFunc(needed, cert.Equal) })
	return tlsutil.EncodeCertificates(slices.Concat(needed, former[:min(len(former), maxFormerCAs)])...)
}

func verifies(chain, roots []*x509.Certificate) bool {
	options := x509.VerifyOptions{Roots: poolOf(roots), Intermediates: poolOf(chain[1:])}
	// A certificate from an issuer whose clock is ahead is not one to pin.
	if now := time.Now(); now.Before(chain[0].NotBefore) {
		options.CurrentTime = chain[0].NotBefore
	}
	_, err := chain[0].Verify(options)
	return err == nil
}

func poolOf(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}
