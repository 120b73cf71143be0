package install

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A configuration is what we keep of a webhook configuration, ours or an upstream system's.
type configuration struct {
	kube.ObjectRef
	version string
	ours    bool
	// injected is set if another controller has been asked to write the caBundle.
	injected bool
	// failsClosed is set if it is meant to, whatever its failurePolicy says now.
	failsClosed bool
	webhooks    []webhook
}

type webhook struct {
	name string
	// One of service and url is set.
	service, url string
	// path is /mutate or /validate, for one of ours.
	path      string
	caBundle  []byte
	failsOpen bool
	// resources are those whose creation it is called for.
	resources []string
}

func (c *configuration) String() string { return c.Resource.Kind + " " + c.Key.Name }

func configurationDecoder(resource kube.Resource) kube.Decoder[*configuration] {
	return func(key kube.Key, obj *jsondoc.Value) (*configuration, bool) {
		meta := obj.Get("metadata")
		c := &configuration{
			ObjectRef:   kube.ObjectRef{Resource: resource, Key: key, UID: types.UID(meta.Get("uid").Str())},
			version:     kube.ResourceVersionOf(obj),
			ours:        meta.Get("labels", "app.kubernetes.io/name").Is("graft"),
			injected:    asksForInjection(meta.Get("annotations")),
			failsClosed: meta.Get("labels", "graft.dev/fail-closed").Is("true"),
		}
		for _, entry := range obj.Get("webhooks").Items() {
			w := decodeWebhook(entry)
			if c.ours {
				w.caBundle, _ = base64.StdEncoding.DecodeString(entry.Get("clientConfig", "caBundle").Str()) // the server encoded it
			}
			if c.ours || upstreamOf(c, w) != nil {
				c.webhooks = append(c.webhooks, w)
			}
		}
		return c, len(c.webhooks) > 0
	}
}

func decodeWebhook(entry *jsondoc.Value) webhook {
	client := entry.Get("clientConfig")
	w := webhook{
		name:      entry.Get("name").Str(),
		service:   client.Get("service", "name").Str(),
		url:       client.Get("url").Str(),
		path:      client.Get("service", "path").Str(),
		failsOpen: entry.Get("failurePolicy").Is("Ignore"),
	}
	if w.url != "" {
		w.path = "/" + path.Base(w.url)
	}
	for _, rule := range entry.Get("rules").Items() {
		if operations := rule.Get("operations").Strings(); slices.Contains(operations, "CREATE") || slices.Contains(operations, "*") {
			w.resources = append(w.resources, rule.Get("resources").Strings()...)
		}
	}
	return w
}

func asksForInjection(annotations *jsondoc.Value) bool {
	for key := range annotations.Members() {
		if strings.HasPrefix(key, "cert-manager.io/inject-") || key == "service.beta.openshift.io/inject-cabundle" {
			return true
		}
	}
	return false
}
