package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
)

var silentLog = log.New(io.Discard, "", 0)

// KeyPair returns the files of a certificate for the loopback address, which Cluster.CA signs.
func (c *Cluster) KeyPair() (cert, key string) {
	return filepath.Join(c.Dir, certFile), filepath.Join(c.Dir, keyFile)
}

// Interpose starts a proxy in front of the API server, and returns a kubeconfig
// with which Graft goes through it. Each request goes to handle, which may pass it on to server.
func (c *Cluster) Interpose(handle func(w http.ResponseWriter, req *http.Request, server http.Handler)) (kubeconfig string) {
	c.t.Helper()
	target, err := url.Parse(c.Server)
	c.must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CA)
	server := &httputil.ReverseProxy{
		Rewrite:       func(req *httputil.ProxyRequest) { req.SetURL(target) },
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true},
		FlushInterval: -1, ErrorLog: silentLog,
	}
	proxy := c.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { handle(w, req, server) }))
	return c.WriteKubeconfig(proxy.URL, c.Token(SystemNamespace, "graft"))
}

// serveTLS serves on loopback until the cluster ends, with the certificate of KeyPair.
func (c *Cluster) serveTLS(handler http.Handler) *httptest.Server {
	c.t.Helper()
	pair, err := tls.LoadX509KeyPair(c.KeyPair())
	c.must(err)
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.TLS, server.Config.ErrorLog = true, &tls.Config{Certificates: []tls.Certificate{pair}}, silentLog
	server.StartTLS()
	c.owner.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}
