package rollout

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// followerImpact returns the warnings of a replica that follows no pods, and its requests.
// The server has the pods and one ready node, and fails requests for the resource broken.
func followerImpact(t *testing.T, spec string, pods []*fakePod, broken string) (warnings string, requests []string) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		query, items := r.URL.Query(), []jsondoc.Raw{}
		requests = append(requests, r.URL.Path+" "+query.Get("labelSelector"))
		switch {
		case strings.HasSuffix(r.URL.Path, "/"+broken):
			w.WriteHeader(http.StatusForbidden)
		case strings.HasSuffix(r.URL.Path, "/pods"):
			for _, p := range pods {
				items = append(items, p.json())
			}
		case query.Get("fieldSelector") == "metadata.name=node":
			items = append(items, readyNode)
		}
		_, _ = fmt.Fprintf(w, `{"metadata":{"resourceVersion":"1"},"items":%s}`, jsondoc.Encode(items))
	}))
	f := featureWith(namespaceJSON("shop", "team: a"), namespaceJSON("other", "team: b"))
	f.podCache = newPodCache(f.env.Stores.NewStoreGroup(), decodePod)
	f.env.Client = kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() })
	warnings = strings.Join(f.Impact(t.Context(), setJSON(spec).Value(), nil), "\n")
	server.Close()
	return warnings, requests
}

func TestAFollowerCountsAsTheLeaderDoes(t *testing.T) {
	v1, spec := desiredFor(cold("proxy:1")), cold("proxy:2")+", namespaceSelector: {matchLabels: {team: a}}"
	pods := []*fakePod{
		runningPod("a", v1), runningPod("away", v1).with(onDeadNode), runningPod("bare", v1).with(withoutSidecars),
		runningPod("elsewhere", v1).with(func(p *fakePod) { p.Namespace = "other" }),
	}
	leader := featureWith(readyNode, namespaceJSON("shop", "team: a"))
	for _, p := range pods {
		leader.put(p.json())
	}
	want := strings.Join(leader.Impact(t.Context(), setJSON(spec).Value(), nil), "\n")
	got, requests := followerImpact(t, spec, pods, "nothing")
	if got != want || !strings.HasPrefix(got, "3 pods match") {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	narrow := []string{"/api/v1/namespaces/shop/pods app=web", "/api/v1/nodes ", "/api/v1/nodes ", "/apis/policy/v1/namespaces/shop/poddisruptionbudgets "}
	if !slices.Equal(requests, narrow) {
		t.Errorf("the requests are %q, want %q", requests, narrow)
	}
}

func TestAnIncompleteCountSaysSo(t *testing.T) {
	v1 := desiredFor(cold("proxy:1"))
	one := []*fakePod{runningPod("a", v1)}
	var scattered []*fakePod
	for i := range maxSurveyNodes + 1 {
		scattered = append(scattered, runningPod(fmt.Sprint("web-", i), v1).with(onDeadNode).with(func(p *fakePod) { p.Spec.NodeName = p.Name }))
	}
	for name, tc := range map[string]struct {
		pods         []*fakePod
		broken, want string
	}{
		"no pods can be listed": {one, "pods", "the count of pods is incomplete"},
		"no nodes":              {one, "nodes", "1 pod matches: 1 upgrades in place\nthe count of held pods is incomplete"},
		"no budgets":            {one, "poddisruptionbudgets", "1 pod matches: 1 upgrades in place\nthe count of held pods is incomplete"},
		"too many nodes":        {scattered, "nothing", errTooManyNodes.Error()},
	} {
		if got, _ := followerImpact(t, cold("proxy:2"), tc.pods, tc.broken); !strings.Contains(got, tc.want) || strings.Contains(got, "0 pods") {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
