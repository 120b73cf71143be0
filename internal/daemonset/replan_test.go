package daemonset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft/graft/internal/kube"
)

// A churn changes a cluster of one DaemonSet at random. As its API server, it carries out no write, and fails half the patches.
type churn struct {
	*rand.Rand
	t          *testing.T
	stores     *kube.StoreGroup
	daemonSet  []byte
	strategy   string
	generation int
	serial     int
}

func (c *churn) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPatch && c.IntN(2) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(c.daemonSet))}, nil
}

func (c *churn) oneOf(choices ...string) string { return choices[c.IntN(len(choices))] }

func (c *churn) putDaemonSet(strategy string) {
	text := daemonSetYAML(fmt.Sprintf("%s: %s, %s: '30%%', %s: '2'", strategyAnnotation, strategy, budgetAnnotation, generationAnnotation))
	text = strings.NewReplacer("generation: 2,", fmt.Sprintf("generation: %d,", c.generation),
		"spec: {updateStrategy", fmt.Sprintf("spec: {minReadySeconds: %d, updateStrategy", 5*(c.generation%3))).Replace(text)
	obj := parse(c.t, text)
	c.daemonSet = obj.Raw()
	c.stores.Put(obj)
}

func (c *churn) putNode(node string) {
	taints := c.oneOf("", "", "", "{key: k, effect: NoSchedule}")
	c.stores.Put(parse(c.t, strings.Replace(nodeYAML(node, c.oneOf("True", "True", "Unknown")), "status:", "spec: {taints: ["+taints+"]}, status:", 1)))
}

func (c *churn) putPod(node string) {
	c.serial++
	hash := c.oneOf("old", "new")
	generation, needsUpgrade := map[string]string{"old": "1", "new": "2"}[hash], map[string]string{"old": "True", "new": "False"}[hash]
	conditions := fmt.Sprintf("{type: Ready, status: %q, lastTransitionTime: %q}",
		c.oneOf("True", "True", "True", "False"), time.Now().Add(-time.Duration(c.IntN(3))*time.Minute).Format(time.RFC3339))
	if c.strategy == "OTA" && c.IntN(10) > 0 {
		conditions += fmt.Sprintf(", {type: %s, status: %q, message: %q}", needUpgradeCondition, needsUpgrade, revisionMessage("new"))
	}
	name := node + c.oneOf("", "", "", "", "", "-twin")
	c.stores.Put(parse(c.t, strings.NewReplacer(
		`"7"`, fmt.Sprintf(`"%d"`, c.serial),
		"labels: {", "labels: {"+generationLabel+": '"+generation+"', ",
		"kind: DaemonSet", "kind: "+c.oneOf("DaemonSet", "DaemonSet", "DaemonSet", "ReplicaSet"), // the store then drops the pod
		"nodeName: "+name, "nodeName: "+c.oneOf(append(slices.Repeat([]string{node}, 20), `""`)...),
		`conditions: [{type: Ready, status: "True"}]`, "phase: Running, conditions: ["+conditions+"]",
	).Replace(podYAML(name, hash))))
}

func (c *churn) step() {
	switch node, roll := fmt.Sprint("edge-", 7+c.IntN(6)), c.IntN(100); {
	case roll < 30:
		c.putNode(node)
	case roll < 75:
		c.putPod(node)
	case roll < 78:
		c.generation++
		c.putDaemonSet(c.strategy)
	case roll < 81:
		c.putDaemonSet("none")
		c.putNode(node)
		c.putDaemonSet(c.strategy)
	default:
		time.Sleep(time.Duration(c.IntN(8)) * time.Second)
	}
}

func TestReadingOnlyTheChangedNodesGivesTheSamePlan(t *testing.T) {
	const seeds, syncs = 40, 100
	partial := 0
	for seed := range uint64(seeds) {
		synctest.Test(t, func(t *testing.T) {
			cluster := &churn{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, strategy: []string{"Auto", "OTA"}[seed%2]}
			client := kube.NewClient("http://cluster", func(func(*http.Transport)) *http.Client { return &http.Client{Transport: cluster} })
			c, key := newController(filled(t, client, revisionYAML)), kube.Key{Namespace: "edge", Name: "agent"}
			cluster.stores = c.env.Stores
			cluster.putDaemonSet(cluster.strategy)
			c.addEventHandlers(t.Context())
			for i := range syncs {
				cluster.step()
				if state := c.syncStates.Get(key); state != nil && state.lastPlan != nil && state.lastPlan.holdsFor(state.lastPlan.inputs, time.Now()) {
					partial++
				}
				if err := c.sync(t.Context(), key); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Fatal(err)
				}
				ds, _ := c.daemonSets.Get(key)
				state := c.syncStates.Get(key)
				got, v := state.lastPlan, c.viewOf(ds, state.expected)
				if got == nil {
					continue
				}
				if want := planRollout(v); got.summary(99) != want.summary(99) || got.down != want.down || len(want.replace) > 0 {
					t.Fatalf("seed %d, sync %d: got %q with %d down, want %q with %d down, deleting %v",
						seed, i, got.summary(99), got.down, want.summary(99), want.down, want.replace)
				}
				if settled, _ := c.syncConditions(t.Context(), v); !settled {
					t.Fatalf("seed %d, sync %d: a pod's conditions were left wrong", seed, i)
				}
			}
		})
	}
	if t.Logf("%d syncs could use the last plan", partial); partial < seeds*syncs/10 {
		t.Error("that is too few to show anything")
	}
}
