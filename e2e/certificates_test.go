package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// servedBy makes a new connection. The API server keeps its own open, and so
// would not notice a certificate that it cannot verify.
func servedBy(r *cluster.Replica) (*x509.Certificate, error) {
	conn, err := tls.Dial("tcp", r.Address, &tls.Config{InsecureSkipVerify: true})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0], nil
}

// trustedEverywhere returns an error unless every one of Graft's webhooks trusts cert.
func trustedEverywhere(c *cluster.Cluster, cert *x509.Certificate) error {
	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		configurations, err := c.API.List(kind + graftsOwn)
		if err != nil || len(configurations) == 0 {
			return fmt.Errorf("no %s: %w", kind, err)
		}
		for _, configuration := range configurations {
			bundle, _ := base64.StdEncoding.DecodeString(configuration.Str("webhooks.0.clientConfig.caBundle"))
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(bundle)
			if _, err := cert.Verify(x509.VerifyOptions{Roots: roots, DNSName: "graft.graft-system.svc"}); err != nil {
				return fmt.Errorf("%s %s: %w", kind, configuration.Name(), err)
			}
		}
	}
	return nil
}

func handshakes(c *cluster.Cluster, r *cluster.Replica) func() error {
	return func() error {
		cert, err := servedBy(r)
		if err != nil {
			return err
		}
		return trustedEverywhere(c, cert)
	}
}

func TestSelfIssuedCertificates(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true, NoGraft: true})
	system := c.In(cluster.SystemNamespace)
	first, second := c.LaunchGraft(), c.LaunchGraft()
	first.AwaitReady()
	second.AwaitReady()
	c.AwaitWebhookConfigurations()
	installGuardedSet(c, "web")
	load := []func() error{injects(c, "web"), injects(c, "web"), handshakes(c, first), handshakes(c, second)}

	t.Run("replicas that race agree on one CA", func(t *testing.T) {
		if err := errors.Join(handshakes(c, first)(), handshakes(c, second)()); err != nil {
			t.Error(err)
		}
		if wrote := strings.Count(first.Log()+second.Log(), "wrote the CA"); wrote != 1 {
			t.Errorf("the CA was written %d times", wrote)
		}
	})

	t.Run("rotation fails no request", func(t *testing.T) {
		old, err := servedBy(first)
		if err != nil {
			t.Fatal(err)
		}
		underLoad(t, func() {
			runInShell(t, c, strings.Replace(documented(t, "graft.dev/rotate"), "=5m", "=8s", 1))
			system.For(t).Expect("secret/graft-ca", "{metadata: {annotations: {graft.dev/rotate: null}}, data: {next.crt: null, previous.crt: null}}")
			c.For(t).Eventually(func() error {
				if trustedEverywhere(c, old) == nil {
					return errors.New("the old CA is still trusted")
				}
				return nil
			})
		}, load...)
	})

	t.Run("an emptied Secret is filled and fails no request", func(t *testing.T) {
		system := system.For(t)
		ca := system.Get("secret/graft-ca").Str("data", "ca.crt")
		underLoad(t, func() {
			system.Patch("secret/graft-ca", "{data: null}")
			logDuration(t, "filled", func() { system.Expect("secret/graft-ca", `{data: {ca.crt: "`+ca+`", next.crt: {$not: null}}}`) })
		}, load...)
	})

	t.Run("a deleted Secret is created again", func(t *testing.T) {
		system := system.For(t)
		ca := system.Get("secret/graft-ca").Str("data", "ca.crt")
		underLoad(t, func() {
			system.Delete("secret/graft-ca")
			system.Expect("secret/graft-ca", `{metadata: {labels: {app.kubernetes.io/name: graft}}, data: {ca.crt: "`+ca+`"}}`)
		}, load...)
	})

	t.Run("replaced configurations heal", func(t *testing.T) {
		c := c.For(t)
		c.Kubectl("replace", "-f", "deploy/03-webhooks.yaml")
		logDuration(t, "healed", func() {
			c.Eventually(handshakes(c, first))
			c.Expect("validatingwebhookconfiguration/graft-guard", "{webhooks: [{clientConfig: {service: null}, rules: [{resources: [pods]}]}]}")
		})
		expectGuarded(c, "app=web")
		c.Eventually(injects(c, "web"))
	})

	t.Run("a writer that keeps undoing repairs is reported, and answered ever more slowly", func(t *testing.T) {
		c := c.For(t)
		tally := c.Tally()
		c.Stays(5*time.Second, func() error {
			c.Patch("validatingwebhookconfiguration/graft-probe", `[{op: add, path: /webhooks/0/clientConfig/caBundle, value: ""}]`)
			c.Patch("validatingwebhookconfiguration/graft-guard", `[{op: add, path: /webhooks/0/matchConditions, value: [{name: never, expression: "false"}]}]`)
			return nil
		})
		writes := map[string]int{}
		for _, request := range tally.Requests() {
			if request.Verb == "patch" && request.Code == http.StatusOK {
				writes[request.Name]++
			}
		}
		// Three at once, then after 1, 2 and 4 seconds. Each replica repairs; only the leader guards.
		if writes["graft-probe"] > 2*6 || writes["graft-guard"] > 6 {
			t.Errorf("in 5 s Graft wrote %v", writes)
		}
		for _, name := range []string{"graft-probe", "graft-guard"} {
			c.Expect("event?fieldSelector=reason=RepairDelayed,involvedObject.name="+name, "{message: {$regex: keeps undoing}}")
		}
		expectGuarded(c, "app=web")
		c.Eventually(handshakes(c, first))
	})

	t.Run("SIGTERM to one of two replicas fails no request", func(t *testing.T) {
		c := c.For(t)
		// Each in turn, since the API server's connection may be to either.
		underLoad(t, func() {
			first.Stop()
			c.StartGraft()
			second.Stop()
		}, injects(c, "web"), injects(c, "web"), injects(c, "web"), injects(c, "web"))
	})

	t.Run("a pause that is not one is reported, again and again", func(t *testing.T) {
		system := system.For(t)
		system.StartGraft()
		system.Patch("secret/graft-ca", "{metadata: {annotations: {graft.dev/rotate: now}}}")
		system.Eventually(func() error {
			events := system.List("event?fieldSelector=reason=InvalidAnnotation")
			if !slices.ContainsFunc(events, func(event api.Object) bool { return event.Int("count") > 1 }) {
				return fmt.Errorf("no event has been repeated: %v", events)
			}
			return nil
		})
	})

	t.Run("a replica starts with no Secret and no other replica", func(t *testing.T) {
		c := c.For(t)
		for _, r := range c.Replicas() {
			r.Kill()
		}
		system.For(t).Delete("secret/graft-ca")
		c.Eventually(handshakes(c, c.StartGraft()))
		c.Eventually(injects(c, "web"))
	})

	t.Run("the core has needed each of its rights, and no other", func(t *testing.T) {
		used := map[string]bool{}
		for _, request := range c.Requests() {
			used[request.Verb+" "+request.Resource] = true
			if request.Code == http.StatusCreated { // by a server-side apply too
				used["create "+request.Resource] = true
			}
			if request.Code == http.StatusForbidden {
				t.Errorf("forbidden: %+v", request)
			}
		}
		for _, obj := range cluster.ReadObjects(t, cluster.Path(t, "deploy", "01-rbac.yaml")) {
			var role struct {
				Rules []rbacv1.PolicyRule `json:"rules"`
			}
			if err := obj.Decode(&role); err != nil {
				t.Fatal(err)
			}
			for _, rule := range role.Rules {
				for _, resource := range rule.Resources {
					if unused := slices.DeleteFunc(slices.Clone(rule.Verbs), func(verb string) bool { return used[verb+" "+resource] }); len(unused) > 0 {
						t.Errorf("%v on %s was never needed", unused, resource)
					}
				}
			}
		}
	})
}
