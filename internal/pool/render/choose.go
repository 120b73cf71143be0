package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/pool/api"
)

// A Pool is a place for one workload: a NodePool, or an entry of an app's topology.
type Pool struct {
	Name   string
	Labels map[string]string
	Taints []corev1.Taint
	// Version changes whenever Labels or Taints do.
	Version string
	// Topology is the app's own description of the pool, if it has one, and Index its position.
	Topology api.TopologyPool
	Index    int
	// Err says why the NodePool cannot be used.
	Err error
}

// PoolOf returns a NodePool as a place for workloads.
func PoolOf(p *api.NodePool) Pool {
	return Pool{Name: p.Name, Labels: p.Labels, Taints: p.Spec.Taints, Version: p.Digest, Err: p.Err}
}

// Pools returns the pools in which an app wants a workload, sorted by name.
func Pools(app *api.App, nodePools []*api.NodePool) []Pool {
	byName := map[string]Pool{}
	for i, pool := range slices.Backward(app.Topology) { // of two with one name, the first counts
		byName[pool.Name] = Pool{Name: pool.Name, Topology: pool, Index: i}
	}
	for _, nodePool := range nodePools {
		if pool := PoolOf(nodePool); Picks(&app.Pools, pool).OK {
			byName[pool.Name] = pool
		}
	}
	pools := make([]Pool, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pools = append(pools, byName[name])
	}
	return pools
}

// A Pick says whether a choice of pools includes one pool; String says why.
type Pick struct {
	OK     bool
	named  bool
	choice *api.PoolChoice
	labels labels.Set
}

// Picks decides whether an app or a tweak is meant for a pool.
func Picks(choice *api.PoolChoice, pool Pool) Pick {
	pick := Pick{choice: choice, labels: pool.Labels, named: slices.Contains(choice.Names, pool.Name)}
	pick.OK = pick.named || choice.Compiled != nil && choice.Compiled.Matches(pick.labels)
	return pick
}

func (p Pick) String() string {
	switch {
	case p.named:
		return "pools names it"
	case p.OK && p.choice.Compiled.Empty():
		return "an empty nodepoolSelector selects every pool"
	case p.OK:
		return fmt.Sprintf("its labels match nodepoolSelector (%s)", p.choice.Compiled)
	case p.choice.Compiled == nil:
		return "pools does not name it, and there is no nodepoolSelector"
	}
	var unmet []string
	requirements, _ := p.choice.Compiled.Requirements()
	for _, want := range requirements {
		switch value, has := p.labels[want.Key()]; {
		case want.Matches(p.labels):
		case has:
			unmet = append(unmet, fmt.Sprintf("wants %s, but it has %s=%s", &want, want.Key(), value))
		default:
			unmet = append(unmet, fmt.Sprintf("wants %s, but it has no label %s", &want, want.Key()))
		}
	}
	return "nodepoolSelector " + strings.Join(unmet, "; ")
}
