package install

import (
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestHealthChecks(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 10, 0, 0, time.UTC)
	lease := func(holder, renewed string) *jsondoc.Value {
		return jsondoc.Raw(`{"spec":{"holderIdentity":"` + holder + `","leaseDurationSeconds":15,"renewTime":"2030-01-01T` + renewed + `.000000Z"}}`).Value()
	}
	ours := func(name string, w webhook) *configuration {
		return &configuration{ObjectRef: kube.ObjectRef{Key: kube.Key{Name: name}}, ours: true, failsClosed: name == "graft-guard", webhooks: []webhook{w}}
	}
	pods := ours("graft-pods", webhook{caBundle: []byte("ca"), failsOpen: true})
	expect := func(want string) func(Result, string) {
		return func(result Result, text string) {
			t.Helper()
			if got := string(result) + ": " + text; !strings.HasPrefix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	expect("ok: a")(CheckLeader(lease("a", "00:09:55"), now))
	expect("problem: a has not renewed")(CheckLeader(lease("a", "00:01:00"), now))
	expect("problem: no replica leads")(CheckLeader(lease("", "00:09:55"), now))
	expect("problem: no replica leads")(CheckLeader(nil, now))

	expect("problem: 1 of 2 ready")(checkReplicas(jsondoc.Raw(`{"spec":{"replicas":2},"status":{"readyReplicas":1}}`).Value(), nil, "g"))
	expect("ok: 2 of 2 ready")(checkReplicas(jsondoc.Raw(`{"spec":{"replicas":2},"status":{"readyReplicas":2}}`).Value(), nil, "g"))
	expect("problem: there is no Deployment")(checkReplicas(nil, nil, "g"))
	if _, text := checkReplicas(nil, []*configuration{ours("graft-pods", webhook{url: "https://host:1/mutate/secret"})}, "g"); text != "outside the cluster, at host:1" {
		t.Errorf("with a URL: %q", text)
	}

	expect("problem: graft-guard is missing")(checkWebhooks([]*configuration{pods}))
	expect("problem: no caBundle in graft-guard,")(checkWebhooks([]*configuration{pods, ours("graft-guard", webhook{})}))
	guard, probe := ours("graft-guard", pods.webhooks[0]), ours(ProbeName, pods.webhooks[0])
	expect("ok: 3 configurations")(checkWebhooks([]*configuration{pods, guard, probe}))
	probe.unreachable = true
	expect("problem: the API server cannot reach Graft")(checkWebhooks([]*configuration{pods, guard, probe}))
	expect("problem: no webhook trusts a CA")(checkCertificate([]*configuration{pods}, now))
	expect("ok: no")(checkFailingOpen([]*configuration{pods, ours("graft-guard", webhook{})}))
	expect("problem: graft-guard:")(checkFailingOpen([]*configuration{pods, ours("graft-guard", webhook{failsOpen: true})}))
}
