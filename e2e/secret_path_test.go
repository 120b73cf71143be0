package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

// A serviceNetwork carries the API server's calls to Services, as Konnectivity
// does on a managed cluster. All of them lead to the balancer, so the webhooks
// can stay as deploy/ ships them.
type serviceNetwork struct {
	*cluster.Cluster
	blocked atomic.Bool
}

func startServiceNetwork(t *testing.T) *serviceNetwork {
	dir, err := os.MkdirTemp("", "egress") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, config := filepath.Join(dir, "socket"), filepath.Join(dir, "egress.yaml")
	listener, listenErr := net.Listen("unix", socket)
	writeErr := os.WriteFile(config, fmt.Appendf(nil, `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections: [{name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}]`, socket), 0o600)
	if err := errors.Join(listenErr, writeErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })

	n := &serviceNetwork{Cluster: cluster.Start(t, cluster.Options{
		Deploy: cluster.Nothing, NoControllers: true, NoGraft: true, APIServerFlags: []string{"--egress-selector-config-file", config},
	})}
	balancer := strings.TrimPrefix(n.WebhookURL(), "https://")
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go n.tunnel(conn, balancer)
		}
	}()
	return n
}

func (n *serviceNetwork) tunnel(client net.Conn, address string) {
	defer client.Close()
	if _, err := http.ReadRequest(bufio.NewReader(client)); err != nil {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer server.Close()
		for buffer := make([]byte, 32<<10); ; {
			size, err := client.Read(buffer)
			if err != nil || n.blocked.Load() {
				return
			}
			_, _ = server.Write(buffer[:size])
		}
	}()
	_, _ = io.Copy(client, server) // either side's end is the connection's
}

// startPod runs a replica, and creates the pod that the Deployment would have made for it.
func (n *serviceNetwork) startPod(binary, name string) *cluster.Replica {
	system := n.In(cluster.SystemNamespace)
	pod := system.Get("deployment/graft").Map("spec.template")
	pod["apiVersion"], pod["kind"], pod.Map("metadata")["name"] = "v1", "Pod", name
	system.Create(pod)
	r := n.Launch(exec.Command(binary, "serve", "--url="))
	r.AwaitReady()
	n.AwaitWebhookConfigurations()
	return r
}

// paths returns the path of every one of Graft's webhooks, in one line.
func (n *serviceNetwork) paths() string {
	var paths []string
	for _, configuration := range graftConfigurations(n.Cluster) {
		for _, webhook := range configuration.Items("webhooks") {
			paths = append(paths, webhook.Str("clientConfig.service.path"))
		}
	}
	return strings.Join(paths, " ")
}

func (n *serviceNetwork) allPathsMatch(pattern string) func() error {
	return func() error {
		if paths := n.paths(); !regexp.MustCompile(`^(` + pattern + ` )+$`).MatchString(paths + " ") {
			return fmt.Errorf("want each path to match %s: %q", pattern, paths)
		}
		return nil
	}
}

func TestRollingFromTheReleaseFailsNoAdmission(t *testing.T) {
	t.Parallel()
	release, err := tools.Release()
	if errors.Is(err, tools.ErrNoHistory) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		t.Run(name, func(t *testing.T) {
			n := startServiceNetwork(t)
			c := n.Cluster
			apply := func(args ...string) { c.Kubectl(append(append([]string{"apply"}, flags...), args...)...) }
			apply("-f", filepath.Join(release, "deploy"))
			c.AwaitCRDs()
			old := n.startPod(filepath.Join(release, "graft"), "old")
			installGuardedSet(c, "web")
			acceptsSet := func() error { _, err := c.API.Admit(setForApp("other")); return err }

			underLoad(t, func() {
				runInShell(t, c, documentedIn(t, "CHANGELOG.md", "last-applied-configuration"))
				if flags == nil {
					apply("-f", "deploy/")
				} else {
					apply("--force-conflicts", "-f", "deploy/")
				}
				n.startPod(cluster.Binary(t), "new")
				c.Stays(2*time.Second, n.allPathsMatch("/(mutate|validate)"))

				old.Stop()
				c.In(cluster.SystemNamespace).Delete("pod/old")
				c.Eventually(n.allPathsMatch("/[a-z2-7]{26}/(mutate|validate)"))
				c.AwaitWebhookConfigurations()

				before := n.paths()
				apply("-f", "deploy/")
				c.AwaitWebhookConfigurations()
				if after := n.paths(); after != before {
					t.Errorf("applying deploy/ again changed the paths from %s to %s", before, after)
				}
			}, injects(c, "web"), injects(c, "web"), acceptsSet)
		})
	}
}

func TestABlockedPathToGraftIsReported(t *testing.T) {
	t.Parallel()
	n := startServiceNetwork(t)
	c := n.Cluster
	c.Install(cluster.Features()...)
	n.blocked.Store(true)
	r := n.startPod(cluster.Binary(t), "graft")
	reachable := func(want float64) func() error {
		return func() error {
			if got, reported := r.Metrics()["graft_webhook_reachable"]; !reported || got != want {
				return fmt.Errorf("graft_webhook_reachable is %v (reported: %t), want %v", got, reported, want)
			}
			return nil
		}
	}

	const probe = "validatingwebhookconfiguration/graft-probe"
	reported := c.Expect(probe, "{metadata: {annotations: {graft.dev/unreachable: {$regex: failed calling webhook}}}}")[0]
	if problem := reported.Str("metadata", "annotations", "graft.dev/unreachable"); strings.Contains(problem, reported.Str("webhooks.0.clientConfig.service.path")) {
		t.Errorf("the report shows the webhook's secret: %s", problem)
	}
	c.Eventually(reachable(0))
	c.Expect("event?fieldSelector=reason=Unreachable", "{type: Warning}")

	n.blocked.Store(false)
	c.Eventually(reachable(1))
	c.Eventually(func() error {
		if problem := c.Get(probe).Str("metadata", "annotations", "graft.dev/unreachable"); problem != "" {
			return fmt.Errorf("it still says: %s", problem)
		}
		return nil
	})
	c.In(cluster.SystemNamespace).ExpectGone("lease/graft-probe")
}
