package pool

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/member"
)

// A nodeController passes each NodePool's attributes to its members, and counts them.
type nodeController struct {
	*Feature
	nodes                    *kube.Store[*member.Node]
	byPool                   *kube.Index[*member.Node]
	nodeQueue, poolQueue     *kube.Queue[string]
	nodeWrites, statusWrites kube.Backoff[types.UID]
}

func (f *Feature) runNodePools(ctx context.Context) {
	// Only the leader needs nodes, and beside OpenYurt Graft has no right to read them.
	stores := f.env.Stores.NewStoreGroup()
	c := &nodeController{Feature: f, nodeQueue: kube.NewQueue[string](f.env.Log), poolQueue: kube.NewQueue[string](f.env.Log)}
	c.nodes = kube.NewStore(stores, kube.Query{Resource: kube.Nodes}, func(_ kube.Key, obj *jsondoc.Value) (*member.Node, bool) {
		return member.Decode(obj)
	})
	c.byPool = kube.NewIndex(c.nodes, (*member.Node).Pool)
	stores.Follow(ctx, c.run)
}

func (c *nodeController) run(ctx context.Context) {
	c.nodes.Notify(ctx, c.nodeChanged)
	c.pools.Notify(ctx, c.poolChanged)
	var workers sync.WaitGroup
	workers.Go(func() { c.nodeQueue.Run(ctx, 2, c.syncNode) })
	workers.Go(func() { c.poolQueue.Run(ctx, 2, c.syncPool) })
	workers.Wait()
}

func (c *nodeController) nodeChanged(change kube.Change[*member.Node]) {
	c.nodeQueue.Add(change.Key.Name)
	for _, node := range []*member.Node{change.Old, change.New} {
		if node != nil && node.Pool() != "" {
			c.poolQueue.Add(node.Pool())
		}
	}
}

func (c *nodeController) poolChanged(change kube.Change[*api.NodePool]) {
	c.poolQueue.Add(change.Key.Name)
	for _, node := range c.byPool.Get(change.Key.Name) {
		c.nodeQueue.Add(node.Name)
	}
}

func (c *nodeController) syncNode(ctx context.Context, name string) error {
	node, ok := c.nodes.Get(kube.Key{Name: name})
	if !ok {
		return nil
	}
	pool, cached := c.pools.Get(kube.Key{Name: node.Pool()})
	if !cached && node.Pool() != "" && node.Patch(nil) != nil {
		// The patch would remove labels and taints, so the API server has to confirm that the pool is missing.
		var err error
		if pool, err = c.currentPool(ctx, node.Pool()); err != nil {
			return err
		}
	}
	if pool != nil && pool.Err != nil {
		return nil
	}
	patch := node.Patch(pool)
	if patch == nil {
		return nil
	}
	goal, about := node.Pool(), node.ObjectRef(kube.Nodes)
	if pool != nil {
		goal, about = goal+"/"+pool.Digest, pool.ObjectRef(api.NodePools)
	}
	var stored *jsondoc.Value
	hold, err := writeWithBackoff(&c.nodeWrites, node.UID, goal, func() (err error) {
		stored, err = c.env.Client.Patch(ctx, kube.Nodes.At(node.Key()), types.MergePatchType, patch)
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("update node %s: %w", name, err)
	}
	if hold.Wait > 0 {
		c.env.Events.Warning(about, reasonWriteFailed, fmt.Sprintf("node %s: %v", name, hold.Reason))
		c.nodeQueue.AddAfter(name, hold.Wait)
	}
	_ = c.nodes.WaitForVersion(ctx, kube.ResourceVersionOf(stored)) // at worst, the next write fails as a conflict
	return nil
}

type poolStatus struct {
	Nodes   []string `json:"nodes"` // null removes it
	Ready   int64    `json:"readyNodeNum"`
	Unready int64    `json:"unreadyNodeNum"`
}

func (c *nodeController) syncPool(ctx context.Context, name string) error {
	pool, ok := c.pools.Get(kube.Key{Name: name})
	if !ok {
		return nil
	}
	if pool.Err != nil {
		c.env.Events.Warning(pool.ObjectRef(api.NodePools), reasonInvalid, "it cannot be read, so its nodes and workloads stay as they are: "+pool.Err.Error())
	}
	var status poolStatus
	for _, node := range c.byPool.Get(name) {
		status.Nodes = append(status.Nodes, node.Name)
		if node.Ready {
			status.Ready++
		} else {
			status.Unready++
		}
	}
	slices.Sort(status.Nodes)
	change, stored := jsondoc.Encode(status), pool.Status.Value()
	if jsondoc.Equal(jsondoc.MergePatch(stored, change.Value()).Value(), stored) {
		return nil
	}
	var written *jsondoc.Value
	hold, err := writeWithBackoff(&c.statusWrites, pool.UID, string(change), func() (err error) {
		patch := fmt.Appendf(nil, `{"status":%s}`, change)
		written, err = c.env.Client.Patch(ctx, api.NodePools.At(pool.Key()).Subresource("status"), types.MergePatchType, patch)
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("write the status of NodePool %s: %w", name, err)
	}
	if hold.Wait > 0 {
		c.env.Events.Warning(pool.ObjectRef(api.NodePools), reasonWriteFailed, fmt.Sprintf("status: %v", hold.Reason))
		c.poolQueue.AddAfter(name, hold.Wait)
	}
	_ = c.pools.WaitForVersion(ctx, kube.ResourceVersionOf(written)) // at worst, the next sync writes it again
	return nil
}
