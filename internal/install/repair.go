package install

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	// Processes with different URLs take the webhooks from each other no faster than this.
	urlTurn = 5 * time.Second
	// A webhook with a wrong caBundle or path is an outage, so its repair never waits longer.
	maxRepairDelay = 15 * time.Second
)

// A repair sets the clientConfig of some of a configuration's webhooks.
type repair struct {
	of       *configuration
	webhooks []webhookRepair
	// goal is for the back-off. It leaves out the paths, since each repair makes new ones.
	goal string
}

// A webhookRepair is an item of a strategic merge patch.
type webhookRepair struct {
	Name         string         `json:"name"`
	ClientConfig map[string]any `json:"clientConfig"`
}

func (c *Controller) plan(all []*configuration, olderReplicas bool, now time.Time) []repair {
	maps.DeleteFunc(c.pointedAt, func(_ kube.ObjectRef, at time.Time) bool { return now.Sub(at) > urlTurn })
	var repairs []repair
	for _, config := range all {
		if !config.ours {
			continue
		}
		r := repair{of: config, goal: fmt.Sprint(olderReplicas)}
		for _, w := range config.webhooks {
			changes := c.addressChanges(config, w, pathFor(config, w, olderReplicas), now)
			bundle := c.trust.bundleFor(config, w)
			if !bytes.Equal(bundle, w.caBundle) {
				changes["caBundle"] = bundle
			}
			if len(changes) > 0 {
				r.webhooks = append(r.webhooks, webhookRepair{Name: w.name, ClientConfig: changes})
				r.goal += string(bundle)
			}
		}
		if len(r.webhooks) > 0 {
			repairs = append(repairs, r)
		}
	}
	return repairs
}

// addressChanges returns the fields of a clientConfig that must change for the
// webhook to call Graft at path.
func (c *Controller) addressChanges(config *configuration, w webhook, path string, now time.Time) map[string]any {
	_, hadItsTurn := c.pointedAt[config.ObjectRef]
	switch url := c.url + path; {
	case c.url == "" && w.url == "" && w.path != path:
		return map[string]any{"service": map[string]string{"path": path}}
	case c.url == "":
		// A URL is that of a process outside the cluster, which maintains it.
	case w.url == url:
		c.pointedAt[config.ObjectRef] = now
	case w.url == "" || !hadItsTurn:
		return map[string]any{"url": url, "service": nil}
	}
	return map[string]any{}
}

func (c *Controller) apply(ctx context.Context, r repair) error {
	if hold := c.backoff.Check(r.of.ObjectRef, r.goal, time.Now()); hold.Wait > 0 {
		c.env.Events.Warning(r.of.ObjectRef, "RepairDelayed", "The caBundle or path of a webhook is wrong: "+hold.Reason.Error())
		return hold.Reason
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch := kube.PatchAt(r.of.version)
	patch.Set(jsondoc.Path{"webhooks"}, jsondoc.Encode(r.webhooks))
	written, err := c.env.Client.Patch(ctx, r.of.Resource.At(r.of.Key), types.StrategicMergePatchType, patch.Raw())
	c.backoff.Record(r.of.ObjectRef, r.goal, err, time.Now())
	if err != nil {
		return err
	}
	c.pointedAt[r.of.ObjectRef] = time.Now()
	c.repairs.Inc()
	c.env.Log.Info("set how a webhook reaches Graft", "kind", r.of.Resource.Kind, "name", r.of.Key.Name)
	return c.stores[r.of.Resource].WaitForVersion(ctx, kube.ResourceVersionOf(written))
}
