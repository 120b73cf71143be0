// Package cluster gives a test a real Kubernetes control plane on loopback
// ports, with deploy/ installed and Graft running under its own ServiceAccount.
//
// A Cluster's methods fail the test when they cannot do what they say. To expect
// an error, or to work from another goroutine, use Cluster.API.
package cluster

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/kubelet"
	"github.com/graft/graft/e2e/internal/proc"
	"github.com/graft/graft/e2e/internal/tools"
)

// SystemNamespace is where deploy/ puts Graft.
const SystemNamespace = "graft-system"

// ServiceAddress is where pods look for the API server.
const ServiceAddress = "10.96.0.1"

// T is the part of testing.TB that a Cluster needs. Main gives one to a program.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Failed() bool
	Cleanup(func())
}

// Options say how a cluster differs from the usual one, which is the zero value.
type Options struct {
	// Deploy lists the files to apply, as globs under deploy/. Nil means all of them.
	Deploy []string
	// Replay names a file to load before any controller runs; see Cluster.Replay.
	Replay string
	// NoControllers leaves out kube-controller-manager and kube-scheduler, and
	// about half the cost.
	NoControllers bool
	// NoGraft leaves starting Graft to the test.
	NoGraft bool
	// GraftArgs go to the replica that Start runs.
	GraftArgs []string
	// Direct has the API server call Graft with no balancer between, for
	// measurements. Only one replica can run at a time.
	Direct bool
	// RealNode prepares for a real kubelet, in a network namespace that has
	// ServiceAddress: pods get tokens, and the API server calls Services.
	RealNode bool
	// APIServerFlags follow the usual flags, and so override them.
	APIServerFlags []string
}

// Values for Options.Deploy.
var (
	CRDsOnly = []string{"*-crds.yaml"}
	Nothing  = []string{}
)

// Features returns the Options.Deploy for the core and these features alone,
// named as in deploy/.
func Features(names ...string) []string {
	globs := []string{"0*.yaml"}
	for _, name := range names {
		globs = append(globs, "??-"+name+"*.yaml")
	}
	return globs
}

// A Cluster is a control plane as seen by one test, from one namespace.
type Cluster struct {
	*controlPlane
	// API acts as the cluster's administrator, and returns errors.
	API *api.Client
	t   T
}

// controlPlane is what all views of a cluster share.
type controlPlane struct {
	// Dir is a scratch folder, which holds the logs and goes with the cluster.
	Dir string
	// Server is the API server's URL, and CA the PEM certificate that verifies it.
	Server string
	CA     []byte
	// Kubeconfig is the administrator's file.
	Kubeconfig string
	// APIServer and Etcd can be stopped and started again, and keep their data.
	APIServer, Etcd *Component
	// Kubelet runs the pods of the nodes that SetNode made.
	Kubelet *kubelet.Kubelet
	// Graft is the replica that Start ran, if any.
	Graft *Replica

	owner    T // the test whose end is the cluster's
	options  Options
	programs tools.Paths
	address  string // where the API server calls Graft
	balancer *balancer
	mu       sync.Mutex
	replicas []*Replica
}

// starting lets one control plane start at a time. Each takes seconds of CPU,
// and several at once would starve the tests that are already running.
var starting sync.Mutex

// Start returns a cluster that is ready for use and ends with the test.
func Start(t T, options Options) *Cluster {
	t.Helper()
	c := &Cluster{t: t, controlPlane: &controlPlane{owner: t, options: options}}
	var err error
	c.programs, err = tools.ControlPlane()
	c.must(err)
	c.Dir, err = os.MkdirTemp("", "graft-e2e-")
	c.must(err)
	t.Cleanup(func() { os.RemoveAll(c.Dir) })

	starting.Lock()
	defer starting.Unlock()
	c.startAPI()
	t.Cleanup(c.noteUsedRights)
	c.Kubelet = kubelet.New(c.API)
	t.Cleanup(c.Kubelet.Stop)
	if options.Deploy == nil || len(options.Deploy) > 0 {
		c.Install(options.Deploy...)
	}
	if options.Replay != "" {
		c.Replay(options.Replay)
	}
	// After the CRDs, since the garbage collector looks for new kinds only every 30 s.
	if !options.NoControllers {
		c.StartControllers()
	}
	if !options.NoGraft {
		c.Graft = c.StartGraft(options.GraftArgs...)
	}
	return c
}

// For returns a view of the cluster that fails a subtest, and then prints what
// Graft logged during it.
func (c *Cluster) For(t T) *Cluster {
	logged := map[*Replica]int{}
	for _, r := range c.Replicas() {
		logged[r] = len(r.Log())
	}
	t.Cleanup(func() {
		for _, r := range c.Replicas() {
			if from, known := logged[r]; known && t.Failed() {
				t.Logf("%s logged meanwhile:\n%s", r.name, r.Log()[from:])
			}
		}
	})
	return &Cluster{controlPlane: c.controlPlane, API: c.API, t: t}
}

// In returns a view of the cluster from another namespace, or from all of them
// if it is empty.
func (c *Cluster) In(namespace string) *Cluster {
	return &Cluster{controlPlane: c.controlPlane, API: c.API.In(namespace), t: c.t}
}

// NewNamespace creates a namespace and returns the view from it.
func (c *Cluster) NewNamespace() *Cluster {
	c.t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:6])
	c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}")
	return c.In(name)
}

// Namespace returns the namespace that this view works in.
func (c *Cluster) Namespace() string { return c.API.Namespace() }

// FreeAddress returns a loopback address that is the test's until the cluster ends.
func (c *Cluster) FreeAddress() string {
	c.t.Helper()
	address, release, err := proc.ReserveAddress()
	c.must(err)
	c.owner.Cleanup(release)
	return address
}

// WriteFile writes a file in Dir and returns its path.
func (c *Cluster) WriteFile(name string, content []byte) string {
	c.t.Helper()
	path := filepath.Join(c.Dir, name)
	c.must(os.WriteFile(path, content, 0o600))
	return path
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
}

// Path returns the absolute path of a file, given from the checkout's root.
func Path(t T, elements ...string) string {
	t.Helper()
	root, err := tools.Root()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return filepath.Join(append([]string{root}, elements...)...)
}

// Binary returns Graft, built from the checkout.
func Binary(t T) string {
	t.Helper()
	binary, err := tools.Graft()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return binary
}
