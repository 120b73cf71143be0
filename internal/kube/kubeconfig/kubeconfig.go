// Package kubeconfig finds an API server and the credentials for it, as
// kubectl does outside a cluster and as a pod does inside one.
package kubeconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// ErrNotFound means that no kubeconfig file exists where kubectl would look.
var ErrNotFound = errors.New("no kubeconfig")

// Options are kubectl's --kubeconfig, --context and --as. All may be empty.
type Options struct {
	Path    string
	Context string
	As      string
}

// Config says where an API server is and how to authenticate to it.
type Config struct {
	// Server is the base URL, with no trailing slash. It may have a path.
	Server string
	// Namespace is the context's or the pod's, and may be empty.
	Namespace string

	cluster       cluster
	proxy         func(*http.Request) (*url.URL, error)
	impersonation http.Header
	source        *source
}

// Load reads the file at opts.Path, or else those in KUBECONFIG, or else ~/.kube/config.
func Load(opts Options) (*Config, error) {
	files, err := readFiles(opts.Path)
	if err != nil {
		return nil, err
	}
	config, err := files.config(cmp.Or(opts.Context, files.current), opts.As)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", strings.Join(files.paths, ", "), err)
	}
	return config, nil
}

// InCluster uses the ServiceAccount that is mounted into this pod.
func InCluster() (*Config, error) {
	return inCluster(serviceAccountDir)
}

// Login runs the credential plugin now, if there is one. A person may need
// minutes to log in, so ctx limits this run and all later ones, in place of the
// deadline of whichever request needs the credentials.
func (c *Config) Login(ctx context.Context) error {
	c.source.mu.Lock()
	c.source.login = ctx
	c.source.mu.Unlock()
	_, err := c.source.get(ctx)
	return err
}

func inCluster(dir string) (*Config, error) {
	host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return nil, errors.New("not in a cluster: KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is unset; pass --kubeconfig")
	}
	config, err := newConfig(
		cluster{Server: "https://" + net.JoinHostPort(host, port), CAFile: filepath.Join(dir, "ca.crt")},
		user{TokenFile: filepath.Join(dir, "token")},
	)
	if err != nil {
		return nil, fmt.Errorf("use the pod's ServiceAccount: %w", err)
	}
	if namespace, err := os.ReadFile(filepath.Clean(filepath.Join(dir, "namespace"))); err == nil {
		config.Namespace = strings.TrimSpace(string(namespace))
	}
	return config, nil
}

func (m *merged) config(name, as string) (*Config, error) {
	known := strings.Join(slices.Sorted(maps.Keys(m.contexts)), ", ")
	if name == "" {
		return nil, fmt.Errorf("current-context is not set; choose one of [%s]", known)
	}
	b, ok := m.contexts[name]
	if !ok {
		return nil, fmt.Errorf("no context %q; choose one of [%s]", name, known)
	}
	c, ok := m.clusters[b.Cluster]
	if !ok {
		return nil, fmt.Errorf("context %q names cluster %q, which is not defined", name, b.Cluster)
	}
	u, ok := m.users[b.User]
	if !ok && b.User != "" {
		return nil, fmt.Errorf("context %q names user %q, which is not defined", name, b.User)
	}
	u.As = cmp.Or(as, u.As)
	config, err := newConfig(c, u)
	if err != nil {
		return nil, fmt.Errorf("context %q: %w", name, err)
	}
	config.Namespace = b.Namespace
	return config, nil
}

func newConfig(c cluster, u user) (*Config, error) {
	server, err := serverURL(c, u)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.validate(), u.validate()); err != nil {
		return nil, err
	}
	config := &Config{
		Server:        strings.TrimRight(server.String(), "/"),
		cluster:       c,
		proxy:         http.ProxyFromEnvironment,
		impersonation: u.impersonation(),
	}
	if c.ProxyURL != "" {
		proxy, err := url.Parse(c.ProxyURL)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return nil, errors.New("proxy-url must be an http, https or socks5 URL")
		}
		config.proxy = http.ProxyURL(proxy)
	}
	if server.Scheme == "http" {
		u = user{} // like kubectl, never send credentials in the clear
	}
	config.source, err = newSource(c, u, time.Now)
	if err != nil {
		return nil, err
	}
	return config, nil
}

func serverURL(c cluster, u user) (*url.URL, error) {
	address := c.Server
	if !strings.Contains(address, "://") {
		scheme := "http://"
		if c.hasCA() || c.Insecure || u.hasCert() {
			scheme = "https://"
		}
		address = scheme + address
	}
	server, err := url.Parse(address)
	if err != nil || server.Host == "" || (server.Scheme != "http" && server.Scheme != "https") {
		return nil, fmt.Errorf("server %q is not a URL such as https://host:6443", c.Server)
	}
	return server, nil
}

func (c cluster) hasCA() bool { return c.CAFile != "" || len(c.CAData) > 0 }
func (u user) hasCert() bool  { return u.CertFile != "" || len(u.CertData) > 0 }
func (u user) hasKey() bool   { return u.KeyFile != "" || len(u.KeyData) > 0 }
func (u user) hasToken() bool { return u.Token != "" || u.TokenFile != "" }

func (c cluster) validate() error {
	switch {
	case c.CAFile != "" && len(c.CAData) > 0:
		return errors.New("certificate-authority and certificate-authority-data are both set; remove one")
	case c.Insecure && c.hasCA():
		return errors.New("insecure-skip-tls-verify is set beside a certificate authority; remove one")
	}
	return nil
}

func (u user) validate() error {
	switch {
	case u.AuthProvider != nil:
		return fmt.Errorf("auth-provider %q is not supported; use an exec credential plugin", u.AuthProvider.Name)
	case u.CertFile != "" && len(u.CertData) > 0:
		return errors.New("client-certificate and client-certificate-data are both set; remove one")
	case u.KeyFile != "" && len(u.KeyData) > 0:
		return errors.New("client-key and client-key-data are both set; remove one")
	case u.hasCert() && !u.hasKey():
		return errors.New("a client certificate needs client-key or client-key-data")
	case u.hasToken() && u.Username != "":
		return errors.New("a token and a username are both set; remove one")
	case u.As == "" && (u.AsUID != "" || len(u.AsGroups) > 0 || len(u.AsExtra) > 0):
		return errors.New(`as-uid, as-groups and as-user-extra need "as", the user to impersonate`)
	case u.Exec != nil:
		return u.Exec.validate()
	}
	return nil
}

func (u user) impersonation() http.Header {
	header := http.Header{}
	if u.As != "" {
		header.Set("Impersonate-User", u.As)
	}
	if u.AsUID != "" {
		header.Set("Impersonate-Uid", u.AsUID)
	}
	for _, group := range u.AsGroups {
		header.Add("Impersonate-Group", group)
	}
	for key, values := range u.AsExtra {
		escaped := strings.ReplaceAll(url.QueryEscape(key), "+", "%20")
		for _, value := range values {
			header.Add("Impersonate-Extra-"+escaped, value)
		}
	}
	return header
}
