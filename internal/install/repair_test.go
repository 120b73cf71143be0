package install

import (
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestPlan(t *testing.T) {
	const (
		url     = "https://127.0.0.1:8443/base/"
		service = `"service":{"name":"graft","path":"/mutate"}`
		other   = `"url":"https://127.0.0.1:9443/mutate"`
		trusted = `,"caBundle":"Y2E="`
		pointed = `{"service":null,"url":"https://127.0.0.1:8443/base/mutate"}`
	)
	now := time.Now()
	for name, tc := range map[string]struct {
		url, client string
		pointedAt   time.Time
		want        string
	}{
		"right":                       {client: service + trusted},
		"wiped":                       {client: service, want: `{"caBundle":"Y2E="}`},
		"a URL that we did not set":   {client: other + trusted},
		"at the Service":              {url: url, client: service + trusted, pointedAt: now, want: pointed},
		"at our URL":                  {url: url, client: `"url":"https://127.0.0.1:8443/base/mutate"` + trusted},
		"at an earlier process":       {url: url, client: other + trusted, want: pointed},
		"just taken by another":       {url: url, client: other + trusted, pointedAt: now},
		"taken by another a time ago": {url: url, client: other + trusted, pointedAt: now.Add(-2 * urlTurn), want: pointed},
	} {
		c, _ := configurationDecoder(kube.MutatingWebhookConfigurations)(kube.Key{Name: "graft-pods"}, jsondoc.Raw(
			`{"metadata":{"labels":{"app.kubernetes.io/name":"graft"}},"webhooks":[{"name":"a","clientConfig":{`+tc.client+`}}]}`).Value())
		k := &Controller{url: tc.url, trust: &selfIssued{bundle: []byte("ca")}, pointedAt: map[kube.ObjectRef]time.Time{c.ObjectRef: tc.pointedAt}}
		got := ""
		for _, r := range k.plan(append(configurationsFrom("mutating kruise-mutating mpod.kb.io pods"), c), now) {
			got += string(jsondoc.Encode(r.Webhooks[0].ClientConfig))
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
