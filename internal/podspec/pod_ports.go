package podspec

import (
	"slices"

	"github.com/graft/graft/internal/jsondoc"
)

func (c Container) ports() []*jsondoc.Value { return c.Get("ports").Items() }

func protocolOf(port *jsondoc.Value) string {
	for _, protocol := range []string{"UDP", "SCTP"} {
		if port.Has("protocol", protocol) {
			return protocol
		}
	}
	return "TCP"
}

// A hostPort is what no two of a pod's containers may both take.
type hostPort struct {
	ip, protocol string
	number       int64
}

// hostPortOf returns the port that is taken on the node, if any is.
func (p Pod) hostPortOf(port *jsondoc.Value) (_ hostPort, taken bool) {
	number := port.Get("hostPort").Int()
	if number == 0 && p.Spec.Get("hostNetwork").Bool() {
		number = port.Get("containerPort").Int()
	}
	return hostPort{port.Get("hostIP").Str(), protocolOf(port), number}, number != 0
}

func (p Pod) checkHostPorts(c Container, found *problems) {
	const clash = "needs host port %d/%s, which container %q takes too: change one of the two ports"
	needed := map[hostPort]bool{}
	for _, port := range c.ports() {
		host, taken := p.hostPortOf(port)
		if !taken {
			continue
		}
		if inner := port.Get("containerPort").Int(); !c.Init && host.number != inner && p.Spec.Get("hostNetwork").Bool() {
			found.addf("maps hostPort %d to containerPort %d, which a pod with hostNetwork forbids: make the two equal", host.number, inner)
		}
		if needed[host] {
			found.addf(clash, host.number, host.protocol, c.Name())
		}
		needed[host] = true
	}
	// The API server compares the ports of an init container only with one another.
	if len(needed) == 0 || c.Init {
		return
	}
	for other := range p.Containers {
		for _, port := range other.ports() {
			if host, _ := p.hostPortOf(port); needed[host] && other != c && !other.Init {
				found.addf(clash, host.number, host.protocol, other.Name())
			}
		}
	}
}

// PortWarnings returns a phrase for each port of a sidecar that takes a Service's
// traffic away from one of the pod's own containers. A Service that targets a port
// by name gets the first one with that name and protocol, among the containers and
// then the native sidecars.
func (p Pod) PortWarnings(c Container) []string {
	if !c.Runs() {
		return nil
	}
	var found problems
	for _, port := range c.ports() {
		if owner := p.shadowedBy(c, port); owner.Present() {
			found.addf("has a port named %q, as container %q does, so a Service that targets the name reaches the sidecar. "+
				"If that is not meant, rename one port, target the number, or inject the sidecar after the app", port.Get("name").Str(), owner.Name())
		}
	}
	return found
}

// shadowedBy returns the own container that a Service would reach if the sidecar did not have this port.
func (p Pod) shadowedBy(sidecar Container, port *jsondoc.Value) Container {
	name := port.Get("name")
	if len(name.Text()) == 0 {
		return Container{}
	}
	namesake := func(other *jsondoc.Value) bool {
		return other.Has("name", string(name.Text())) && protocolOf(other) == protocolOf(port)
	}
	behindSidecar := false
	for c := range p.Containers {
		behindSidecar = behindSidecar || c == sidecar
		if slices.Contains(p.Sidecars, c) || !c.Runs() || !slices.ContainsFunc(c.ports(), namesake) {
			continue
		}
		if behindSidecar {
			return c
		}
		break
	}
	return Container{}
}
