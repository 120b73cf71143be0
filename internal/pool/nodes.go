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

// A nodeLoop passes each NodePool's attributes to its members, and counts them.
type nodeLoop struct {
	*Feature
	nodes                *kube.Store[*member.Node]
	byPool               *kube.Index[*member.Node]
	nodeQueue, poolQueue *kube.Queue[string]
}

func (f *Feature) runNodePools(ctx context.Context) {
	// Only the leader needs nodes, and beside OpenYurt we have no right to them.
	scope := f.env.Stores.NewStoreGroup()
	l := &nodeLoop{Feature: f, nodeQueue: kube.NewQueue[string](f.env.Log), poolQueue: kube.NewQueue[string](f.env.Log)}
	l.nodes = kube.NewStore(scope, kube.Query{Resource: kube.Nodes}, func(_ kube.Key, obj *jsondoc.Value) (*member.Node, bool) {
		return member.Decode(obj)
	})
	l.byPool = l.nodes.Index((*member.Node).Pool)
	defer scope.Start()()
	if scope.AwaitSync(ctx) != nil {
		return
	}
	l.nodes.Notify(ctx, l.nodeChanged)
	f.pools.Notify(ctx, l.poolChanged)
	var workers sync.WaitGroup
	workers.Go(func() { l.nodeQueue.Run(ctx, 2, l.syncNode) })
	workers.Go(func() { l.poolQueue.Run(ctx, 2, l.syncPool) })
	workers.Wait()
}

func (l *nodeLoop) nodeChanged(c kube.Change[*member.Node]) {
	l.nodeQueue.Add(c.Key.Name)
	for _, node := range []*member.Node{c.Old, c.New} {
		if node != nil && node.Pool() != "" {
			l.poolQueue.Add(node.Pool())
		}
	}
}

func (l *nodeLoop) poolChanged(c kube.Change[*api.NodePool]) {
	l.poolQueue.Add(c.Key.Name)
	for _, node := range l.byPool.Get(c.Key.Name) {
		l.nodeQueue.Add(node.Name)
	}
}

func (l *nodeLoop) syncNode(ctx context.Context, name string) error {
	node, ok := l.nodes.Get(kube.Key{Name: name})
	if !ok {
		return nil
	}
	pool, cached := l.pools.Get(kube.Key{Name: node.Pool()})
	if !cached && node.Pool() != "" && node.Patch(nil) != nil {
		// Only the API server can say that the pool is missing, and the node must give its gifts back.
		var err error
		if pool, err = l.currentPool(ctx, node.Pool()); err != nil {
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
	stored, err := l.env.Client.Patch(ctx, kube.Nodes.At(kube.Key{Name: name}), types.MergePatchType, patch)
	switch {
	case err == nil:
		awaitOwnWrite(ctx, l.nodes, kube.ResourceVersionOf(stored))
		return nil
	case apierrors.IsNotFound(err):
		return nil
	case pool != nil && isRefusal(err) && !apierrors.IsConflict(err):
		l.env.Events.Warning(pool.ObjectRef(api.NodePools), reasonWriteFailed, fmt.Sprintf("node %s: %v", name, err))
	}
	return fmt.Errorf("update node %s: %w", name, err)
}

type poolStatus struct {
	Nodes   []string `json:"nodes"` // null removes it
	Ready   int64    `json:"readyNodeNum"`
	Unready int64    `json:"unreadyNodeNum"`
}

func (l *nodeLoop) syncPool(ctx context.Context, name string) error {
	pool, ok := l.pools.Get(kube.Key{Name: name})
	if !ok {
		return nil
	}
	if pool.Err != nil {
		l.env.Events.Warning(pool.ObjectRef(api.NodePools), reasonInvalid, "it cannot be read, so its nodes and workloads stay as they are: "+pool.Err.Error())
	}
	var status poolStatus
	for _, node := range l.byPool.Get(name) {
		if status.Nodes = append(status.Nodes, node.Name); node.Ready {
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
	written, err := l.env.Client.Patch(ctx, api.NodePools.At(pool.Key()).Subresource("status"), types.MergePatchType, fmt.Appendf(nil, `{"status":%s}`, change))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("write the status of NodePool %s: %w", name, err)
	}
	awaitOwnWrite(ctx, l.pools, kube.ResourceVersionOf(written))
	return nil
}
