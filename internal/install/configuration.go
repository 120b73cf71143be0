package install

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const mutatePath, validatePath = "/mutate", "/validate"

// A configuration is what we keep of a webhook configuration, ours or an upstream system's.
type configuration struct {
	kube.ObjectRef
	version string
	ours    bool
	// injected is set if another controller has been asked to write the caBundle.
	injected bool
	// failsClosed is set if it is meant to, whatever its failurePolicy says now.
	failsClosed bool
	// unreachable is set if it has the UnreachableAnnotation.
	unreachable bool
	webhooks    []webhook
}

type webhook struct {
	name string
	// One of service and url is set.
	service, url string
	// path is that of the service or the URL.
	path      string
	caBundle  []byte
	failsOpen bool
	// resources are those that it is called for, and created those among them whose creation it sees.
	resources, created []string
}

func (c *configuration) String() string { return c.Resource.Kind + " " + c.Key.Name }

// plainPath returns the path of its webhooks, less their secrets.
func (c *configuration) plainPath() string {
	if c.Resource == kube.MutatingWebhookConfigurations {
		return mutatePath
	}
	return validatePath
}

func configurationDecoder(resource kube.Resource) kube.Decoder[*configuration] {
	return func(key kube.Key, obj *jsondoc.Value) (*configuration, bool) {
		meta := obj.Get("metadata")
		c := &configuration{
			ObjectRef:   kube.ObjectRef{Resource: resource, Key: key, UID: types.UID(meta.Get("uid").Str())},
			version:     kube.ResourceVersionOf(obj),
			ours:        meta.Get("labels", "app.kubernetes.io/name").Is("graft"),
			injected:    asksForInjection(meta.Get("annotations")),
			failsClosed: meta.Get("labels", "graft.dev/fail-closed").Is("true"),
			unreachable: meta.Get("annotations", UnreachableAnnotation).Present(),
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
	if target, err := url.Parse(w.url); err == nil && w.url != "" {
		w.path = target.Path
	}
	for _, rule := range entry.Get("rules").Items() {
		w.resources = append(w.resources, rule.Get("resources").Strings()...)
		if operations := rule.Get("operations").Strings(); slices.Contains(operations, "CREATE") || slices.Contains(operations, "*") {
			w.created = append(w.created, rule.Get("resources").Strings()...)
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
