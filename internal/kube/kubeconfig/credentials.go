package kubeconfig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// rereadAfter is how often token and certificate files are read again, since they rotate.
const rereadAfter = time.Minute

// credentials authenticate a request. They can change while the program runs.
type credentials struct {
	authorization string
	tls           keyMaterial
}

// keyMaterial is PEM text, so that a change shows in a comparison.
type keyMaterial struct {
	ca, cert, key string
}

func (k keyMaterial) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if k.ca != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(k.ca)) {
			return nil, errors.New("the certificate authority holds no PEM certificate")
		}
	}
	if k.cert != "" {
		pair, err := tls.X509KeyPair([]byte(k.cert), []byte(k.key))
		if err != nil {
			return nil, fmt.Errorf("load the client certificate: %w", err)
		}
		// With config.Certificates, Go would send it only to a server that lists its issuer.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config, nil
}

// A source keeps credentials fresh for all the clients of one Config.
type source struct {
	cluster cluster
	user    user
	now     func() time.Time

	mu     sync.Mutex
	files  credentials
	readAt time.Time
	issued *issued // by the plugin; nil until it has run
	// login is the context of Config.Login, if that was called.
	login context.Context
}

func newSource(c cluster, u user, now func() time.Time) (*source, error) {
	if u.hasToken() || u.hasCert() || u.Username != "" {
		u.Exec = nil // as in kubectl, written credentials win over a plugin
	}
	s := &source{cluster: c, user: u, now: now, readAt: now()}
	var err error
	if s.files, err = s.read(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) get(ctx context.Context) (credentials, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.now().Sub(s.readAt) >= rereadAfter {
		// A read in the middle of a rotation can fail. The last good credentials then stay until the next try.
		if files, err := s.read(); err == nil {
			s.files, s.readAt = files, s.now()
		}
	}
	if s.user.Exec == nil {
		return s.files, nil
	}
	if s.issued == nil || s.issued.expired(s.now()) {
		fresh, err := s.user.Exec.run(cmp.Or(s.login, ctx), s.cluster, s.files.tls.ca)
		if err != nil {
			return credentials{}, err
		}
		s.issued = fresh
	}
	return s.issued.credentials(s.files.tls.ca), nil
}

// reject records that the server refused used, so that the next get fetches new credentials.
func (s *source) reject(used credentials) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readAt = time.Time{}
	if s.issued != nil && s.issued.credentials(used.tls.ca) == used {
		s.issued = nil
	}
}

func (s *source) read() (credentials, error) {
	ca, caErr := fileOr(s.cluster.CAFile, s.cluster.CAData)
	cert, certErr := fileOr(s.user.CertFile, s.user.CertData)
	key, keyErr := fileOr(s.user.KeyFile, s.user.KeyData)
	token, tokenErr := fileOr(s.user.TokenFile, []byte(s.user.Token))
	if tokenErr != nil && s.user.Token != "" {
		token, tokenErr = s.user.Token, nil
	}
	if err := cmp.Or(caErr, certErr, keyErr, tokenErr); err != nil {
		return credentials{}, err
	}
	c := credentials{tls: keyMaterial{ca: ca, cert: cert, key: key}}
	switch {
	case token != "":
		c.authorization = "Bearer " + token
	case s.user.Username != "":
		c.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(s.user.Username+":"+s.user.Password))
	}
	_, err := c.tls.config()
	return c, err
}

func fileOr(path string, inline []byte) (string, error) {
	if path == "" {
		return strings.TrimSpace(string(inline)), nil
	}
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(string(data))
	if text == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return text, nil
}
