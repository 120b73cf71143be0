package otel

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	configVariable     = "OTEL_CONFIG"
	attributesVariable = "OTEL_RESOURCE_ATTRIBUTES"
)

var (
	// copiedFields go from the spec to the container as they are.
	copiedFields = []string{"imagePullPolicy", "command", "envFrom", "resources", "securityContext", "lifecycle", "volumeMounts"}
	probeFields  = []string{"livenessProbe", "readinessProbe", "startupProbe"}
	probeTimings = []string{"initialDelaySeconds", "periodSeconds", "timeoutSeconds", "successThreshold", "failureThreshold", "terminationGracePeriodSeconds"}
)

// A collector is what an instance adds to a pod, encoded ahead of time. It is built
// from the user's JSON, so that fields newer than our types reach the pod.
type collector struct {
	// base is the container without its image and its last variables. It ends with env, which is never empty.
	base jsondoc.Indexed
	// moreEnv continues that list: the config, and the variables that the attributes refer to.
	moreEnv []byte
	// setsAttributes is false if the instance has its own OTEL_RESOURCE_ATTRIBUTES.
	setsAttributes          bool
	initContainers, volumes []named
}

// A named is an item of a pod's initContainers or volumes.
type named struct {
	name string
	raw  jsondoc.Raw
}

// A summary is the part of a collector that the store keeps whatever its size.
type summary struct {
	// image is empty for the default.
	image string
	ports []port
	// digest covers the collector, but not its image.
	digest [sha256.Size]byte
}

func (c *collector) size() int {
	size := len(c.base.Raw) + len(c.moreEnv)
	for _, item := range slices.Concat(c.initContainers, c.volumes) {
		size += len(item.raw)
	}
	return size
}

// container returns the whole container for one pod.
func (c *collector) container(image, attributes string) jsondoc.Raw {
	const roomForKeys = 100
	out := make([]byte, 0, len(c.base.Raw)+len(c.moreEnv)+len(image)+len(attributes)+roomForKeys)
	out = append(append(out, c.base.Raw[:len(c.base.Raw)-len("]}")]...), c.moreEnv...)
	if c.setsAttributes {
		out = append(out, `,{"name":"`+attributesVariable+`","value":`...)
		out = append(jsondoc.AppendString(out, attributes), '}')
	}
	return append(jsondoc.AppendString(append(out, `],"image":`...), image), '}')
}

// render makes the collector of a sidecar instance's spec. It returns nil if it adds errors to found.
func render(value *jsondoc.Value, found *findings) (*collector, summary) {
	s := decodeSpec(value, found)
	conf := readConfig(value.Get("config"), found)
	if conf == nil {
		return nil, summary{}
	}
	ports := mergePorts(s.Ports, conf.listeners)
	if len(ports) > maxPorts {
		found.invalid(jsondoc.Path{"spec", "ports"}, "with those of the config there are %d ports, and at most %d are allowed", len(ports), maxPorts)
	}
	// The config is passed on as YAML, so that a $(VARIABLE) which the kubelet replaces can be a number.
	configJSON := canonical(conf.Raw())
	text, err := jsonToYAML(configJSON)
	if found.addDecodeError(configPath, err); len(text) > maxConfigText {
		found.configTooLarge()
	}
	if len(found.errs) > 0 {
		return nil, summary{}
	}

	c := &collector{
		base:           jsondoc.Index(baseContainer(s, conf, ports)),
		moreEnv:        fmt.Appendf(nil, `,{"name":%q,"value":%s}`, configVariable, jsondoc.String(text)),
		setsAttributes: !s.hasVariable(attributesVariable),
		initContainers: namedItems(value.Get("initContainers")),
		volumes:        append(namedItems(value.Get("volumes")), configMapVolumes(s.ConfigMaps)...),
	}
	if c.setsAttributes {
		c.moreEnv = fmt.Appendf(c.moreEnv, ",%s,%s,%s", fieldVariable(podNameVariable, "metadata.name"),
			fieldVariable(podUIDVariable, "metadata.uid"), fieldVariable(nodeNameVariable, "spec.nodeName"))
	}
	if c.validate(s, found); len(found.errs) > 0 {
		return nil, summary{}
	}
	kept := summary{image: s.Image, digest: c.digest(configJSON)}
	for _, p := range ports {
		kept.ports = append(kept.ports, p.port())
	}
	return c, kept
}

// digest takes the config as JSON, so that another YAML library would not make every pod outdated.
func (c *collector) digest(config jsondoc.Raw) [sha256.Size]byte {
	input := slices.Concat(c.base.Raw, config)
	for _, list := range [][]named{c.initContainers, c.volumes} {
		input = append(input, '\n')
		for _, item := range list {
			input = append(input, item.raw...)
		}
	}
	return sha256.Sum256(input)
}

func baseContainer(s *spec, conf *config, ports []containerPort) jsondoc.Raw {
	doc := jsondoc.Edit(jsondoc.Raw(`{"name":"` + containerName + `","restartPolicy":"Always"}`).Value())
	for _, name := range copiedFields {
		// The operator's webhook writes some of these out as empty, which must not change the hash.
		if value := s.raw.Get(name); !isEmpty(value) {
			doc.Set(jsondoc.Path{name}, canonical(value.Raw()))
		}
	}
	var args []string
	for key, value := range s.Args {
		args = append(args, "--"+key+"="+value)
	}
	slices.Sort(args)
	for _, arg := range append(args, "--config=env:"+configVariable) {
		doc.Append(jsondoc.Path{"args"}, jsondoc.String(arg))
	}
	for _, p := range ports {
		doc.Append(jsondoc.Path{"ports"}, p.encode())
	}
	for _, m := range s.ConfigMaps {
		mountPath := path.Join("/var/conf", m.MountPath, m.volumeName())
		doc.Append(jsondoc.Path{"volumeMounts"}, fmt.Appendf(nil, `{"name":%s,"mountPath":%s}`, jsondoc.String(m.volumeName()), jsondoc.String(mountPath)))
	}
	if conf.healthCheck != nil {
		addProbes(doc, s, conf.healthCheck)
	}
	addEnv(doc, s, conf)
	return doc.Raw()
}

func addProbes(container *jsondoc.Doc, s *spec, httpGet jsondoc.Raw) {
	for _, probe := range probeFields {
		container.Set(jsondoc.Path{probe, "httpGet"}, httpGet)
		for _, timing := range probeTimings {
			if value := s.raw.Get(probe, timing); value.Present() {
				container.Set(jsondoc.Path{probe, timing}, value.Raw())
			}
		}
	}
}

func addEnv(container *jsondoc.Doc, s *spec, conf *config) {
	env := jsondoc.Path{"env"}
	for _, variable := range namedItems(s.raw.Get("env")) {
		container.Append(env, variable.raw)
	}
	defaults := []named{
		{"POD_NAME", fieldVariable("POD_NAME", "metadata.name")},
		{"GOMEMLIMIT", limitVariable("GOMEMLIMIT", "limits.memory")},
		{"GOMAXPROCS", limitVariable("GOMAXPROCS", "limits.cpu")},
	}
	if conf.usesReceiver("kubeletstats", "kubelet_stats") {
		defaults = append(defaults, named{"K8S_NODE_NAME", fieldVariable("K8S_NODE_NAME", "spec.nodeName")})
	}
	for _, variable := range defaults {
		if !s.hasVariable(variable.name) {
			container.Append(env, variable.raw)
		}
	}
}

func fieldVariable(name, fieldPath string) jsondoc.Raw {
	return fmt.Appendf(nil, `{"name":%q,"valueFrom":{"fieldRef":{"fieldPath":%q}}}`, name, fieldPath)
}

func limitVariable(name, resource string) jsondoc.Raw {
	return fmt.Appendf(nil, `{"name":%q,"valueFrom":{"resourceFieldRef":{"containerName":%q,"resource":%q}}}`, name, containerName, resource)
}

func namedItems(list *jsondoc.Value) (items []named) {
	for _, item := range list.Items() {
		items = append(items, named{item.Get("name").Str(), canonical(item.Raw())})
	}
	return items
}

func (m configMapMount) volumeName() string {
	name := "configmap-" + strings.ReplaceAll(m.Name, ".", "-")
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength)], "-")
}

// configMapVolumes gives a ConfigMap one volume, however often it is mounted.
func configMapVolumes(mounts []configMapMount) (volumes []named) {
	seen := map[string]bool{}
	for _, m := range mounts {
		if name := m.volumeName(); !seen[m.Name] {
			volumes = append(volumes, named{name, fmt.Appendf(nil, `{"name":%s,"configMap":{"name":%s}}`, jsondoc.String(name), jsondoc.String(m.Name))})
		}
		seen[m.Name] = true
	}
	return volumes
}
