package install

import (
	"bytes"
	"context"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Processes with different URLs take turns at this pace, instead of fighting.
const urlTurn = 5 * time.Second

// A repair is a strategic merge patch. It touches only clientConfig.
type repair struct {
	of       *configuration
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Webhooks []webhookRepair `json:"webhooks"`
}

type webhookRepair struct {
	Name         string         `json:"name"`
	ClientConfig map[string]any `json:"clientConfig"`
}

func (c *Controller) plan(all []*configuration, now time.Time) []repair {
	maps.DeleteFunc(c.pointedAt, func(_ kube.ObjectRef, at time.Time) bool { return now.Sub(at) > urlTurn })
	var repairs []repair
	for _, config := range all {
		if !config.ours {
			continue
		}
		r := repair{of: config}
		r.Metadata.ResourceVersion = config.version
		for _, w := range config.webhooks {
			if changes := c.changesTo(config, w, now); len(changes) > 0 {
				r.Webhooks = append(r.Webhooks, webhookRepair{Name: w.name, ClientConfig: changes})
			}
		}
		if len(r.Webhooks) > 0 {
			repairs = append(repairs, r)
		}
	}
	return repairs
}

func (c *Controller) changesTo(config *configuration, w webhook, now time.Time) map[string]any {
	changes := map[string]any{}
	if bundle := c.trust.bundleFor(config, w); !bytes.Equal(bundle, w.caBundle) {
		changes["caBundle"] = bundle
	}
	_, hadItsTurn := c.pointedAt[config.ObjectRef]
	switch url := strings.TrimSuffix(c.url, "/") + w.path; {
	case c.url == "":
	case w.url == url:
		c.pointedAt[config.ObjectRef] = now
	case w.url == "" || !hadItsTurn:
		changes["url"], changes["service"] = url, nil
	}
	return changes
}

func (c *Controller) apply(ctx context.Context, r repair) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := c.env.Client.Patch(ctx, r.of.Resource.At(r.of.Key), types.StrategicMergePatchType, jsondoc.Encode(r)); err != nil {
		return err
	}
	c.pointedAt[r.of.ObjectRef] = time.Now()
	c.repairs.Inc()
	c.env.Log.Info("set how a webhook reaches Graft", "kind", r.of.Resource.Kind, "name", r.of.Key.Name)
	return nil
}
