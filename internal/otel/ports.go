package otel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
)

const maxPorts = 200

// A port is what two containers of a pod cannot both listen on.
type port struct {
	number   int32
	protocol corev1.Protocol
}

func tcp(number int32) port { return port{number, corev1.ProtocolTCP} }
func udp(number int32) port { return port{number, corev1.ProtocolUDP} }

func (p port) String() string { return fmt.Sprintf("%d/%s", p.number, p.protocol) }

// portOf reads an item of a container's ports.
func portOf(item *jsondoc.Value) port {
	p := tcp(int32(item.Get("containerPort").Int())) //nolint:gosec // the API server has decoded it as an int32
	for _, protocol := range []corev1.Protocol{corev1.ProtocolUDP, corev1.ProtocolSCTP} {
		if item.Get("protocol").Is(string(protocol)) {
			p.protocol = protocol
		}
	}
	return p
}

// A containerPort is an item of spec.ports, or a port that the config opens.
type containerPort struct {
	Name     string          `json:"name"`
	Port     int32           `json:"port"`
	Protocol corev1.Protocol `json:"protocol"`
	HostPort int32           `json:"hostPort"`
}

func (p containerPort) port() port { return port{p.Port, cmp.Or(p.Protocol, corev1.ProtocolTCP)} }

func (p containerPort) encode() jsondoc.Raw {
	encoded := fmt.Appendf(nil, `{"name":%s,"containerPort":%d,"protocol":%s`, jsondoc.String(p.Name), p.Port, jsondoc.String(p.port().protocol))
	if p.HostPort != 0 {
		encoded = fmt.Appendf(encoded, `,"hostPort":%d`, p.HostPort)
	}
	return append(encoded, '}')
}

// mergePorts returns the container's ports, sorted by name. A declared port wins over
// a listener with its number or its name. A port whose name is invalid or taken
// becomes port-NUMBER, and is dropped if that is taken too.
func mergePorts(declared, listeners []containerPort) []containerPort {
	var merged []containerPort
	names, numbers := sets.New[string](), sets.New[port]()
	add := func(p containerPort) {
		if names.Has(p.Name) || len(validation.IsValidPortName(p.Name)) > 0 {
			p.Name = fmt.Sprint("port-", p.Port)
		}
		if !names.Has(p.Name) {
			names.Insert(p.Name)
			merged = append(merged, p)
		}
	}
	for _, p := range declared {
		numbers.Insert(p.port())
		add(p)
	}
	for _, p := range listeners {
		if !numbers.Has(p.port()) {
			add(p)
		}
	}
	slices.SortFunc(merged, func(a, b containerPort) int { return strings.Compare(a.Name, b.Name) })
	return merged
}
