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

func (k *Keeper) plan(all []*configuration, now time.Time) []repair {
	maps.DeleteFunc(k.pointedAt, func(_ kube.ObjectRef, at time.Time) bool { return now.Sub(at) > urlTurn })
	var repairs []repair
	for _, c := range all {
		if !c.ours {
			continue
		}
		r := repair{of: c}
		r.Metadata.ResourceVersion = c.version
		for _, w := range c.webhooks {
			if changes := k.changesTo(c, w, now); len(changes) > 0 {
				r.Webhooks = append(r.Webhooks, webhookRepair{Name: w.name, ClientConfig: changes})
			}
		}
		if len(r.Webhooks) > 0 {
			repairs = append(repairs, r)
		}
	}
	return repairs
}

func (k *Keeper) changesTo(c *configuration, w webhook, now time.Time) map[string]any {
	changes := map[string]any{}
	if bundle := k.trust.bundleFor(c, w); !bytes.Equal(bundle, w.caBundle) {
		changes["caBundle"] = bundle
	}
	_, hadItsTurn := k.pointedAt[c.ObjectRef]
	switch url := strings.TrimSuffix(k.url, "/") + w.path; {
	case k.url == "":
	case w.url == url:
		k.pointedAt[c.ObjectRef] = now
	case w.url == "" || !hadItsTurn:
		changes["url"], changes["service"] = url, nil
	}
	return changes
}

func (k *Keeper) apply(ctx context.Context, r repair) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := k.env.Client.Patch(ctx, r.of.Resource.At(r.of.Key), types.StrategicMergePatchType, jsondoc.Encode(r)); err != nil {
		return err
	}
	k.pointedAt[r.of.ObjectRef] = time.Now()
	k.repairs.Inc()
	k.env.Log.Info("set how a webhook reaches Graft", "kind", r.of.Resource.Kind, "name", r.of.Key.Name)
	return nil
}
