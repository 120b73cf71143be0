package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/tlsutil"
)

// selfIssued is the trust of a CA that the replicas share through a Secret.
type selfIssued struct {
	env     feature.Env
	dir     string
	hosts   []string
	key     kube.Key
	secrets *kube.Store[*secret]
	expiry  *prometheus.GaugeVec

	// direct is the Secret as a request last returned it, until the store has caught up.
	direct *secret
	// authority is the last usable one. It is kept if the Secret is emptied or corrupted.
	authority tlsutil.Authority
	bundle    []byte
	// publishedAt is since when every webhook has had bundle; zero if one lacks it.
	publishedAt time.Time
	leaf        *tlsutil.Pair
}

func newSelfIssued(env feature.Env, options Options, changed func()) *selfIssued {
	s := &selfIssued{
		env:   env,
		dir:   options.CertDir,
		hosts: []string{"graft." + env.Namespace + ".svc"},
		key:   kube.Key{Namespace: env.Namespace, Name: secretName},
		secrets: kube.NewStore(env.Stores, kube.Query{
			Resource: kube.Secrets, Namespace: env.Namespace, FieldSelector: "metadata.name=" + secretName,
		}, decodeSecret),
		expiry: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "graft_ca_expiry_timestamp_seconds",
			Help: "When Graft's own certificate authority expires, in Unix time.",
		}, nil),
	}
	if u, err := url.Parse(options.URL); err == nil && u.Hostname() != "" {
		s.hosts = append(s.hosts, u.Hostname())
	}
	env.Metrics.MustRegister(s.expiry)
	s.secrets.OnChange(func(kube.Change[*secret]) { changed() })
	return s
}

func (s *selfIssued) refresh(ctx context.Context) error {
	err := s.keepAuthority(ctx, time.Now())
	if s.authority.Signer == nil {
		return err
	}
	return errors.Join(err, s.keepLeaf(time.Now()))
}

func (s *selfIssued) keepAuthority(ctx context.Context, now time.Time) error {
	if s.direct != nil && s.secrets.HasSeen(s.direct.version) {
		s.direct = nil
	}
	stored, found := s.secrets.Get(s.key)
	switch {
	case s.direct != nil:
		stored = s.direct
	case !s.secrets.Synced():
		return errCatchingUp
	case !found:
		return s.createSecret(ctx)
	}
	if stored.parseErr == nil {
		s.adopt(stored.authority)
	}
	pause, err := stored.pause()
	if err != nil {
		s.env.Events.Warning(s.ref(stored), "InvalidAnnotation", err.Error())
	}
	next, reason, err := nextAuthority(stored, s.authority, now, !s.publishedAt.IsZero() && now.Sub(s.publishedAt) >= pause)
	if err != nil || reason == "" {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	written, err := s.env.Client.Patch(ctx, kube.Secrets.At(s.key), types.MergePatchType, stored.patchTo(next))
	if err != nil {
		return fmt.Errorf("write the CA to Secret %s: %w", s.key, err)
	}
	s.direct, _ = decodeSecret(s.key, written)
	s.adopt(next)
	s.env.Log.Info("wrote the CA", "secret", s.key.String(), "reason", reason)
	s.env.Events.Normal(s.ref(stored), "AuthorityChanged", "Wrote the CA: "+reason)
	return nil
}

// createSecret brings back a deleted Secret, empty. The next sync then treats it
// as any Secret that has lost the CA. If the store is only behind, nothing changes.
func (s *selfIssued) createSecret(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	created, err := s.env.Client.Apply(ctx, kube.Secrets.At(s.key), jsondoc.Raw(emptySecret))
	if err != nil {
		return fmt.Errorf("create Secret %s to keep the CA in: %w", s.key, err)
	}
	s.direct, _ = decodeSecret(s.key, created)
	s.env.Log.Info("created the CA's Secret again", "secret", s.key.String())
	return errCatchingUp
}

func (s *selfIssued) ref(stored *secret) kube.ObjectRef {
	return kube.ObjectRef{Resource: kube.Secrets, Key: s.key, UID: stored.uid}
}

func (s *selfIssued) adopt(authority tlsutil.Authority) {
	if authority == s.authority {
		return
	}
	s.authority = authority
	s.expiry.WithLabelValues().Set(float64(authority.Signer.Cert.NotAfter.Unix()))
	if bundle := authority.Bundle(); !bytes.Equal(bundle, s.bundle) {
		s.bundle, s.publishedAt = bundle, time.Time{}
	}
}

func (s *selfIssued) keepLeaf(now time.Time) error {
	reason := s.leaf.RenewalReason(s.authority.Signer, now)
	if reason == "" {
		return nil
	}
	leaf, err := s.authority.Signer.Issue(s.hosts, now)
	if err != nil {
		return err
	}
	// The reloader passes over a pair that it catches half replaced.
	if err := errors.Join(s.replaceFile("tls.key", leaf.KeyPEM), s.replaceFile("tls.crt", leaf.CertPEM)); err != nil {
		return fmt.Errorf("write the serving certificate: %w", err)
	}
	s.leaf = leaf
	s.env.Log.Info("issued a serving certificate", "reason", reason, "hosts", s.hosts)
	return nil
}

func (s *selfIssued) replaceFile(name string, data []byte) error {
	file := filepath.Join(s.dir, name)
	// Outside a cluster, whatever cleans the temporary folder may have taken ours.
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(file+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

// bundleFor keeps certificates that others have added to the right bundle. During a move to
// or from supplied certificates, replicas of both kinds must be trusted.
func (s *selfIssued) bundleFor(_ *configuration, w webhook) []byte {
	before, after, found := bytes.Cut(w.caBundle, s.bundle)
	if !found || tlsutil.HoldsOwnCA(before) || tlsutil.HoldsOwnCA(after) {
		return s.bundle
	}
	return w.caBundle
}

func (s *selfIssued) confirm(ctx context.Context) error {
	if s.bundle == nil {
		return errCatchingUp
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	live, err := s.env.Client.Get(ctx, kube.Secrets.At(s.key))
	if apierrors.IsNotFound(err) {
		return nil // What we remember is all that there is.
	}
	if err != nil {
		return fmt.Errorf("read Secret %s: %w", s.key, err)
	}
	s.direct, _ = decodeSecret(s.key, live)
	if s.direct.parseErr == nil && !bytes.Equal(s.direct.authority.Bundle(), s.bundle) {
		return errCatchingUp
	}
	return nil
}

func (s *selfIssued) published(everywhere bool) {
	if !everywhere {
		s.publishedAt = time.Time{}
	} else if s.publishedAt.IsZero() {
		s.publishedAt = time.Now()
	}
}
