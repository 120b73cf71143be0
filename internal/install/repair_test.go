package install

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func podWebhook(clientConfig string) *configuration {
	config, _ := configurationDecoder(kube.MutatingWebhookConfigurations)(kube.Key{Name: "graft-pods"}, jsondoc.Raw(
		`{"metadata":{"labels":{"app.kubernetes.io/name":"graft"}},"webhooks":[{"name":"a",
		"rules":[{"operations":["CREATE"],"resources":["pods"]}],"clientConfig":{`+clientConfig+`}}]}`).Value())
	return config
}

func TestPlan(t *testing.T) {
	const (
		url     = "https://127.0.0.1:8443"
		path    = "/0123456789abcdef/mutate"
		service = `"service":{"name":"graft","path":"` + path + `"}`
		other   = `"url":"https://127.0.0.1:9443` + path + `"`
		trusted = `,"caBundle":"Y2E="`
		pointed = `{"service":null,"url":"` + url + path + `"}`
		newPath = `{"service":{"path":"/NEW/mutate"}}`
	)
	now := time.Now()
	for name, tc := range map[string]struct {
		url, client   string
		olderReplicas bool
		pointedAt     time.Time
		want          string
	}{
		"right":                       {client: service + trusted},
		"wiped":                       {client: service, want: `{"caBundle":"Y2E="}`},
		"no path":                     {client: `"service":{"name":"graft"}` + trusted, want: newPath},
		"the plain path":              {client: `"service":{"path":"/mutate"}` + trusted, want: newPath},
		"a short secret":              {client: `"service":{"path":"/abc/mutate"}` + trusted, want: newPath},
		"plain, with older replicas":  {client: `"service":{"path":"/mutate"}` + trusted, olderReplicas: true},
		"secret, with older replicas": {client: service + trusted, olderReplicas: true, want: `{"service":{"path":"/mutate"}}`},
		"a URL that we did not set":   {client: other + trusted},
		"at the Service":              {url: url, client: service + trusted, pointedAt: now, want: pointed},
		"at our URL":                  {url: url, client: `"url":"` + url + path + `"` + trusted},
		"plain, on loopback":          {url: url, client: `"url":"` + url + `/mutate"` + trusted},
		"at an earlier process":       {url: url, client: other + trusted, want: pointed},
		"just taken by another":       {url: url, client: other + trusted, pointedAt: now},
		"taken by another a time ago": {url: url, client: other + trusted, pointedAt: now.Add(-2 * urlTurn), want: pointed},

		"plain, on another host": {
			url: "https://graft.test", client: `"url":"https://graft.test/mutate"` + trusted,
			want: `{"service":null,"url":"https://graft.test/NEW/mutate"}`,
		},
	} {
		config := podWebhook(tc.client)
		c := &Controller{url: tc.url, trust: &selfIssued{bundle: []byte("ca")}, pointedAt: map[kube.ObjectRef]time.Time{config.ObjectRef: tc.pointedAt}}
		got := ""
		for _, r := range c.plan(append(configurationsFrom("mutating kruise-mutating mpod.kb.io pods"), config), tc.olderReplicas, now) {
			got += string(jsondoc.Encode(r.webhooks[0].ClientConfig))
		}
		if got = regexp.MustCompile(`[a-z2-7]{26}`).ReplaceAllString(got, "NEW"); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestAReplicaAnswersAtThePathsThatItsWebhooksName(t *testing.T) {
	var paths knownPaths
	start := time.Now()
	for _, step := range []struct {
		after  time.Duration
		client string
		want   []string
	}{
		{0, `"url":"https://127.0.0.1:8443/mutate"`, nil},
		{0, `"service":{"path":"/mutate"}`, []string{"/mutate"}},
		{time.Hour, `"service":{"path":"/first/mutate"}`, []string{"/mutate", "/first/mutate"}},
		{time.Hour + pathGrace/2, `"url":"https://graft.test/second/mutate"`, []string{"/mutate", "/first/mutate", "/second/mutate"}},
		{time.Hour + pathGrace, "", []string{"/first/mutate", "/second/mutate"}},
		{2 * time.Hour, "", []string{"/second/mutate"}},
	} {
		now := start.Add(step.after)
		if step.client != "" {
			paths.update(func() []*configuration { return []*configuration{podWebhook(step.client)} }, now)
		}
		for _, path := range []string{"/mutate", "/first/mutate", "/second/mutate"} {
			if resources, ok := paths.lookUp(path, now); ok != slices.Contains(step.want, path) || ok && !slices.Equal(resources, []string{"pods"}) {
				t.Errorf("after %v, %s gives %v, %t", step.after, path, resources, ok)
			}
		}
	}
}

func TestWhichPodsAreOlderReplicas(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	for pod, want := range map[string]bool{
		`{"status":{"phase":"Running"}}`: true,
		`{"status":{"phase":"Pending"}}`: true,
		`{"status":{"phase":"Failed"}}`:  false,

		`{"metadata":{"annotations":{"graft.dev/secret-paths":"true"}}}`: false,
		`{"metadata":{"deletionTimestamp":"2026-01-01T12:00:30Z"}}`:      true,
		`{"metadata":{"deletionTimestamp":"2026-01-01T11:00:00Z"}}`:      false,
	} {
		replica, kept := decodeOlderReplica(kube.Key{}, jsondoc.Raw(pod).Value())
		if got := kept && replica.mayServe(now); got != want {
			t.Errorf("%s: got %t", pod, got)
		}
	}
}
