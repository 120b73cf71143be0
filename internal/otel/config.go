package otel

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/message"
)

const (
	// Linux limits one variable to 128 KiB. The rest is room for defaults and indentation.
	maxConfigBytes = 120 << 10
	maxConfigText  = 128<<10 - len(configVariable+"=\x00")
	maxComponents  = 1000
)

// The sections of a config that define components.
const (
	receivers  = "receivers"
	processors = "processors"
	exporters  = "exporters"
	connectors = "connectors"
	extensions = "extensions"
)

var configPath = jsondoc.Path{"spec", "config"}

// An outline is the part of a config that says which components there are, and which are in use.
type outline struct {
	Receivers  map[string]jsondoc.Raw `json:"receivers"`
	Processors map[string]jsondoc.Raw `json:"processors"`
	Exporters  map[string]jsondoc.Raw `json:"exporters"`
	Connectors map[string]jsondoc.Raw `json:"connectors"`
	Extensions map[string]jsondoc.Raw `json:"extensions"`
	Service    struct {
		Extensions []string `json:"extensions"`
		Pipelines  map[string]struct {
			Receivers  []string `json:"receivers"`
			Processors []string `json:"processors"`
			Exporters  []string `json:"exporters"`
		} `json:"pipelines"`
	} `json:"service"`
}

var outlineShape = sync.OnceValue(jsondoc.ShapeOf[outline])

// A component is one key of a section, such as otlp/edge among the receivers.
type component struct{ section, key string }

// kind returns the component's type, which is its key up to the first slash.
func (c component) kind() string {
	kind, _, _ := strings.Cut(c.key, "/")
	return kind
}

func (c component) path() jsondoc.Path { return jsondoc.Path{c.section, c.key} }

// A config is the Collector's configuration, with Graft's defaults.
type config struct {
	*jsondoc.Doc
	found *findings
	// inUse holds the components that are defined and that the service lists.
	inUse []component
	// listeners are the ports that the collector opens.
	listeners []containerPort
	// healthCheck is nil without the extension health_check.
	healthCheck jsondoc.Raw
}

// readConfig reads an object or a string of YAML. It returns nil if found has errors.
func readConfig(value *jsondoc.Value, found *findings) *config {
	root := parseConfig(value, found)
	if root == nil {
		return nil
	}
	c := &config{Doc: jsondoc.Edit(root), found: found}
	c.findComponents()
	if value.Kind() == jsondoc.KindObject {
		c.warnOfNulls()
	}
	if len(found.errs) == 0 {
		c.configureListeners()
	}
	if len(found.errs) > 0 {
		return nil
	}
	return c
}

func parseConfig(value *jsondoc.Value, found *findings) *jsondoc.Value {
	var encoded jsondoc.Raw
	switch text := value.Text(); {
	case !value.Present():
		found.add(field.Required(fieldAt(configPath), "give the Collector's receivers, exporters and service"))
		return nil
	case value.Kind() != jsondoc.KindString:
		encoded = value.Raw()
	case len(text) > maxConfigBytes:
		found.configTooLarge()
		return nil
	default:
		var err error
		if encoded, err = yamlToJSON(text); err != nil {
			found.invalid(configPath, "is not valid YAML: %.300s", strings.TrimPrefix(err.Error(), "yaml: "))
			return nil
		}
	}
	if encoded = canonical(encoded); len(encoded) > maxConfigBytes {
		found.configTooLarge()
		return nil
	}
	root, err := jsondoc.ParseAs(encoded, outlineShape())
	found.addDecodeError(configPath, err)
	return root
}

func (f *findings) configTooLarge() {
	f.invalid(configPath, "is larger than 120 KiB, and has to fit into one environment variable: move long values to a ConfigMap or Secret")
}

// findComponents checks that the required parts are there, and fills inUse.
func (c *config) findComponents() {
	var o outline
	if err := c.Root().Decode(&o); err != nil {
		c.found.addDecodeError(configPath, err)
		return
	}
	require := func(present bool, path ...string) {
		if !present {
			c.found.add(field.Required(fieldAt(configPath.Key(path...)), ""))
		}
	}
	require(o.Receivers != nil, receivers)
	require(o.Exporters != nil, exporters)
	require(len(o.Service.Pipelines) > 0, "service", "pipelines")

	seen, undefined := sets.New[component](), []string(nil)
	use := func(section string, defined map[string]jsondoc.Raw, keys []string) {
		for _, key := range keys {
			_, isDefined := defined[key]
			_, isConnector := o.Connectors[key]
			switch used := (component{section, key}); {
			case seen.Has(used):
			case isDefined:
				c.inUse = append(c.inUse, used)
			case !isConnector || section != receivers && section != exporters:
				undefined = append(undefined, fmt.Sprintf("%.80q in %s", key, section))
			}
			seen.Insert(component{section, key})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Service.Pipelines)) {
		pipeline := o.Service.Pipelines[name]
		require(len(pipeline.Receivers) > 0, "service", "pipelines", name, receivers)
		require(len(pipeline.Exporters) > 0, "service", "pipelines", name, exporters)
		use(receivers, o.Receivers, pipeline.Receivers)
		use(processors, o.Processors, pipeline.Processors)
		use(exporters, o.Exporters, pipeline.Exporters)
	}
	use(extensions, o.Extensions, o.Service.Extensions)
	if len(undefined) > 0 {
		c.found.warnf("spec.config.service lists components that are not defined, so the collector will not start: define %s",
			message.List(undefined, ", ", 5))
	}
	if len(c.inUse) > maxComponents {
		c.found.add(field.TooMany(fieldAt(configPath.Key("service")), len(c.inUse), maxComponents))
	}
}

func (c *config) warnOfNulls() {
	const listed = 5
	var paths []string
	var walk func(value *jsondoc.Value, path jsondoc.Path)
	walk = func(value *jsondoc.Value, path jsondoc.Path) {
		for key, member := range value.Members() {
			if member.Present() {
				walk(member, append(path, key))
			} else if len(paths) < listed {
				paths = append(paths, fmt.Sprintf("%.120s", path.Key(key)))
			}
		}
	}
	for _, section := range []string{receivers, processors, exporters, connectors, extensions} {
		walk(c.Get(section), configPath.Key(section))
	}
	if len(paths) > 0 {
		c.found.warnf("%s: a patch, as kubectl apply sends, drops a key that is null: write {}", strings.Join(paths, ", "))
	}
}

// usesReceiver reports whether a receiver of one of the given types is in use.
func (c *config) usesReceiver(kinds ...string) bool {
	return slices.ContainsFunc(c.inUse, func(used component) bool { return used.section == receivers && slices.Contains(kinds, used.kind()) })
}
