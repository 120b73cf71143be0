package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

const (
	memoryLimitMiB = 128
	// smallestLoadMiB is the size of the smallest set of objects. Kept whole, it would still fit the limit.
	smallestLoadMiB = 23
	// memoryPatience is how long a busy machine may take over one step.
	memoryPatience = 5 * time.Minute

	// An object's annotations may have 256 KiB in all.
	annotationBytes = 240_000
	templateBytes   = 800_000
)

// TestMemory stores large objects of every kind that a tenant controls, some
// 450 MB in all, in one cluster that has every feature.
func TestMemory(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoControllers: true})
	memoryStatefulSet(c.NewNamespace())
	// Each of these returns a check that a replica has worked through its objects.
	// One that has seen the injected pods has also seen the StatefulSet's, which are older.
	var loads []func(*cluster.Replica) error
	for _, load := range []func(*cluster.Cluster) (synced func(*cluster.Replica) error){
		memoryJaegers, memoryPools, memoryInjectedPods, memoryRecords,
	} {
		loads = append(loads, load(c.NewNamespace()))
	}
	expectBounded := func(when string, replica *cluster.Replica) {
		for _, synced := range loads {
			c.Within(memoryPatience, func() error { return synced(replica) })
		}
		c.ExpectRest(2 * time.Second)
		// Linux keeps only the peak of the whole RSS. The rest of that is the binary's pages, which stay mapped.
		usage := replica.Usage()
		peak := (usage.PeakRSS - (usage.RSS - usage.Anonymous)) >> 20
		t.Logf("%s, anonymous memory is %d MiB, and was %d MiB at its peak", when, usage.Anonymous>>20, peak)
		if peak >= memoryLimitMiB {
			t.Errorf("want less than %d MiB", memoryLimitMiB)
		}
		// The heap also holds garbage, until the scrapes have made enough for a collection.
		c.Within(memoryPatience, func() error {
			if heap := int(replica.Metrics().Sum("go_memstats_heap_alloc_bytes")) >> 20; heap == 0 || heap >= smallestLoadMiB {
				return fmt.Errorf("%s, the heap holds %d MiB, so Graft seems to keep one kind of object whole", when, heap)
			}
			return nil
		})
	}
	expectBounded("under load", c.Graft)

	c.Graft.Stop()
	memoryEscapedObjects(t, c.NewNamespace())
	restarted := c.LaunchGraft()
	c.Within(memoryPatience, restarted.Ready)
	expectBounded("after a restart", restarted)
}

// createLarge creates count objects, a few at a time. It replaces LARGE with
// size bytes only after it has read the YAML, which would be slow otherwise.
func createLarge(c *cluster.Cluster, count, size int, object func(i int) string) {
	const writers = 4
	large, errs := strings.Repeat("x", size), make([]error, writers)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := writer; i < count && errs[writer] == nil; i += writers {
				// On a busy machine, the review of so large an object can time out.
				errs[writer] = cluster.Poll(time.Minute, func() error {
					encoded, err := api.Encode(object(i))
					if err == nil {
						_, err = c.API.Create(strings.ReplaceAll(string(encoded), "LARGE", large))
					}
					if api.Code(err) == http.StatusConflict {
						return nil // an earlier attempt was stored after all
					}
					return err
				})
			}
		})
	}
	group.Wait()
	c.Within(0, func() error { return errors.Join(errs...) })
}

// memoryJaegers uses an instance that the cache does not keep, among 36 unused ones that pass the limit.
func memoryJaegers(c *cluster.Cluster) func(*cluster.Replica) error {
	const unused = 36
	instance := func(name, agent string) string {
		return fmt.Sprintf(`{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: %s}, spec: {agent: {%s}}}`, name, agent)
	}
	createLarge(c, unused, templateBytes, func(i int) string { return instance(fmt.Sprint("unused-", i), "image: LARGE") })
	var volumes strings.Builder
	for i := range 200 {
		fmt.Fprintf(&volumes, "{name: volume-%d, emptyDir: {}},", i)
	}
	c.Create(instance("main", "volumes: ["+volumes.String()+"]"))
	c.Create(tracingDeployment("web", "main"))
	c.Expect("deployment/web", `{spec: {template: {spec: {volumes: {$has: [{name: volume-199}]}}}}}`)
	c.Patch("jaeger/main", `{spec: {agent: {image: "agent:2"}}}`)
	c.Expect("deployment/web", tracingImage("agent:2"))
	c.Expect("jaeger/unused-35", `{status: {phase: Failed, conditions: {$has: [{message: {$regex: "more than 128 KiB"}}]}}}`)
	c.Delete("jaeger/main")
	c.Expect("deployment/web", tracingBare)
	c.Delete("deployment/web")
	return func(r *cluster.Replica) error { return metricReaches(r, unused, "graft_tracing_invalid_instances")() }
}

// memoryPools stores one app of 50 pools, and 30 each of apps, overriders and Deployments that merely have a pool label.
func memoryPools(c *cluster.Cluster) func(*cluster.Replica) error {
	const pools, count = 50, 30
	createLarge(c, count, templateBytes, func(i int) string { return poolsTopology(fmt.Sprint("large", i), 0, "LARGE") })
	createLarge(c, count, templateBytes, func(i int) string {
		return fmt.Sprintf(`{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppOverrider, metadata: {name: large%d}, subject: {kind: YurtAppDaemon, name: large%[1]d},
		  entries: [{pools: ["*"], patches: [{operation: add, path: /spec/template/spec/containers/0/args, value: [LARGE]}]}]}`, i)
	})
	createLarge(c, count, templateBytes, func(i int) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: large%d, labels: {apps.openyurt.io/pool-name: none}},
		  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: i, args: [LARGE]}]}}}}`, i)
	})
	// An overrider that is too large to cache still applies.
	c.Create(poolsNodePool("roomy", "roomy"))
	c.Create(strings.Replace(poolsDaemon("deployment", "roomy"), "name: till", "name: large0", 1))
	c.Expect("deployment?labelSelector=apps.openyurt.io/pool-name=roomy", `{spec: {template: {spec: {containers: [{args: [{$regex: xxx}]}]}}}}`)
	createLarge(c, 1, templateBytes, func(int) string { return poolsTopology("wide", pools, "LARGE") })
	return func(r *cluster.Replica) error {
		if synced := len(r.Metrics().Select("graft_pool_workloads", `state="wanted"`)); synced != count+2 {
			return fmt.Errorf("%d apps have been synced", synced)
		}
		return cluster.Match(c.Get("yurtappset/wide"), fmt.Sprintf(`{status: {totalWorkloads: %d}}`, pools))
	}
}

func memoryInjectedPods(c *cluster.Cluster) func(*cluster.Replica) error {
	const pods = 100
	c.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: proxy},
	  spec: {selector: {matchLabels: {app: proxied}}, containers: [{name: proxy, image: "proxy:1"}]}}`)
	c.Expect("sidecarset/proxy", `{status: {observedGeneration: 1}}`)
	createLarge(c, pods, annotationBytes, func(i int) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: web-%d, labels: {app: proxied}, annotations: {note: LARGE}},
		  spec: {containers: [{name: app, image: "app:1"}]}}`, i)
	})
	return func(r *cluster.Replica) error {
		return metricReaches(r, pods, "graft_sidecarset_pods", `state="updated"`)()
	}
}

// memoryRecords stores PersistentPodStates that each have 1 MB of records.
func memoryRecords(c *cluster.Cluster) func(*cluster.Replica) error {
	const objects = 30
	large := strings.Repeat("x", annotationBytes)
	records := api.Object{"db-0": api.Object{"annotations": api.Object{"a": large, "b": large, "c": large, "d": large}}}
	for i := range objects {
		name := fmt.Sprint("absent-", i)
		c.Create(podStateObject(name, "apps/v1", "StatefulSet", name, ""))
		c.Patch("persistentpodstate/"+name+"/status", api.Object{"status": api.Object{"podStates": records}})
	}
	return func(r *cluster.Replica) error {
		return metricReaches(r, objects, "graft_podstate_objects", `reason="WorkloadNotFound"`)()
	}
}

// memoryStatefulSet stores the Pending pods of a StatefulSet that no rule names.
func memoryStatefulSet(c *cluster.Cluster) {
	const pods = 1100
	set := c.Create(podStateSet(0))
	createLarge(c, pods, annotationBytes, func(i int) string {
		return strings.Replace(podStatePod(set, i), "metadata: {", "metadata: {annotations: {note: LARGE}, ", 1)
	})
}

// memoryEscapedObjects stores the largest objects that a list can hold. etcd
// keeps 1.3 MB of each, and the API server's JSON escapes that to 7.8 MB.
func memoryEscapedObjects(t *testing.T, c *cluster.Cluster) {
	containers := `"containers":[{"name":"app","image":"app:1","args":["` + strings.Repeat("<", 1_300_000) + `"]}]`
	template := `"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{` + containers + `}}`
	for kind, spec := range map[string]string{"pod": containers, "deployment": template, "statefulset": template, "daemonset": template} {
		for i := range 2 {
			if _, err := c.API.Do(http.MethodPost, kind, "", fmt.Sprintf(`{"metadata":{"name":"huge-%d"},"spec":{%s}}`, i, spec)); err != nil {
				t.Fatal(err)
			}
		}
	}
}
