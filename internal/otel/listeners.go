package otel

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

var (
	// portSuffix finds the number behind an address's last colon, and barePort an address that has no host.
	portSuffix = regexp.MustCompile(`(?:^|:)(-?\d+)$`)
	barePort   = regexp.MustCompile(`^:?(\d+)$`)
	loopback   = regexp.MustCompile(`^(localhost|127\.[\d.]+|\[::1\]):`)

	portNamer = strings.NewReplacer("/", "-", "_", "-")
)

// configureListeners gives the components in use their default endpoints, and lists their ports.
func (c *config) configureListeners() {
	c.configureMetrics()
	for _, used := range c.inUse {
		switch kind := used.kind(); {
		case used.section == receivers:
			c.configureReceiver(used)
		case used.section == exporters && kind == "prometheus":
			c.listen(used.key, used.path(), tcp(metricsPort))
		case used.section == extensions && kind == healthCheckExtension:
			c.configureHealthCheck(used)
		}
	}
	c.found.addDecodeError(configPath, c.Err())
}

func (c *config) configureReceiver(used component) {
	kind, path := used.kind(), used.path()
	standard, known := receiverPorts[kind]
	switch protocols := receiverProtocols[kind]; {
	case protocols != nil:
		for protocol := range c.Get(path.Key("protocols")...).Members() {
			at := path.Key("protocols", protocol)
			if ofProtocol, supported := protocols[protocol]; supported {
				c.listen(used.key+"-"+protocol, at, ofProtocol)
			} else {
				c.found.add(field.NotSupported(fieldAt(configPath.Key(at...)), protocol, slices.Sorted(maps.Keys(protocols))))
			}
		}
	case scrapers.Has(kind):
	case kind == "prometheus":
		if server := path.Key("api_server"); c.Get(server.Key("enabled")...).Bool() {
			c.listen(used.key, server.Key("server_config"), tcp(0))
		}
	case !known:
		c.listen(used.key, path, tcp(0))
	default:
		if number := c.listen(used.key, path, standard); number == 0 {
			c.found.add(field.Required(fieldAt(configPath.Key(path...).Key("listen_address")), "give an address with a port number, such as 0.0.0.0:54525"))
		}
	}
}

// listen adds the port of the component or protocol at path, and returns its number, or 0 if it has none.
func (c *config) listen(name string, path jsondoc.Path, standard port) int32 {
	if standard.number != 0 {
		c.defaultEndpoint(path, standard.number)
	}
	number := cmp.Or(c.numberAt(path.Key("endpoint")), c.numberAt(path.Key("listen_address")), standard.number)
	if number != 0 {
		c.listeners = append(c.listeners, containerPort{Name: portNamer.Replace(name), Port: number, Protocol: standard.protocol})
	}
	return number
}

func (c *config) defaultEndpoint(path jsondoc.Path, number int32) {
	if !c.takesDefaults(path) {
		return
	}
	endpoint := c.Get(path.Key("endpoint")...)
	if !endpoint.Present() || endpoint.Is("") {
		c.Set(path.Key("endpoint"), jsondoc.String(fmt.Sprint("0.0.0.0:", number)))
	} else if match := barePort.FindStringSubmatch(textOf(endpoint)); match != nil {
		c.Set(path.Key("endpoint"), jsondoc.String("0.0.0.0:"+match[1]))
	}
}

// takesDefaults is false for a part that the Collector fills in, such as ${file:/etc/otlp.yaml}.
func (c *config) takesDefaults(path jsondoc.Path) bool {
	return c.Get(path...).Kind() != jsondoc.KindString
}

// numberAt returns the port of the address at path, or 0 if it has none that is written as a number.
func (c *config) numberAt(path jsondoc.Path) int32 {
	address := textOf(c.Get(path...))
	match := portSuffix.FindStringSubmatch(address)
	if match == nil {
		return 0
	}
	number, err := strconv.ParseUint(match[1], 10, 16)
	if err != nil || number == 0 {
		c.found.add(field.Invalid(fieldAt(configPath.Key(path...)), address, "the port must be between 1 and 65535"))
		return 0
	}
	return int32(number)
}

func textOf(value *jsondoc.Value) string {
	if value.Kind() == jsondoc.KindNumber {
		return string(value.Raw())
	}
	return value.Str()
}

func (c *config) configureHealthCheck(used component) {
	path := used.path()
	number := c.listen(used.key, path, tcp(healthCheckPort))
	urlPath := cmp.Or(c.Get(path.Key("path")...).Str(), "/")
	if c.takesDefaults(path) {
		c.Set(path.Key("path"), jsondoc.String(urlPath))
	}
	if c.healthCheck != nil {
		return
	}
	c.healthCheck = fmt.Appendf(nil, `{"path":%s,"port":%d}`, jsondoc.String(urlPath), number)
	if endpoint := path.Key("endpoint"); loopback.Match(c.Get(endpoint...).Text()) {
		c.found.warnf("%.200s: the kubelet's probes cannot reach a loopback address, so pods will not start: listen on 0.0.0.0", configPath.Key(endpoint...))
	}
}

// configureMetrics adds the port at which the collector serves its own metrics.
func (c *config) configureMetrics() {
	path := jsondoc.Path{"service", "telemetry", "metrics"}
	readers := c.Get(path.Key("readers")...)
	var number int32
	switch {
	case !c.takesDefaults(path[:2]) || !c.takesDefaults(path) || !c.takesDefaults(path.Key("readers")):
	case len(readers.Items()) > 0:
		prometheus := jsondoc.Path{"pull", "exporter", "prometheus"}
		if at := slices.IndexFunc(readers.Items(), func(r *jsondoc.Value) bool { return r.Get(prometheus...) != nil }); at >= 0 {
			number = c.numberAt(path.Key("readers").Index(at).Key(prometheus...).Key("port"))
		}
	case c.Get(path.Key("address")...).Present():
		number = c.numberAt(path.Key("address"))
	default:
		c.Set(path.Key("readers"), fmt.Appendf(nil, `[{"pull":{"exporter":{"prometheus":{"host":"0.0.0.0","port":%d}}}}]`, metricsPort))
	}
	c.listeners = append(c.listeners, containerPort{Name: "metrics", Port: cmp.Or(number, metricsPort)})
}
