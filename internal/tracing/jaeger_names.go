package tracing

import "strings"

// Keys on workloads and Namespaces.
const (
	injectKey   = "sidecar.jaegertracing.io/inject"
	injectedKey = "sidecar.jaegertracing.io/injected"
	recordKey   = "graft.dev/tracing"
	lostKey     = "graft.dev/tracing-lost"
)

// kindDeployment is the one kind that a Namespace's annotation selects.
const kindDeployment = "Deployment"

const (
	agentName = "jaeger-agent"
	// lastAgentImage is the final release of the agent.
	lastAgentImage = "jaegertracing/jaeger-agent:1.62.0"

	serviceNameVar = "JAEGER_SERVICE_NAME"
	propagationVar = "JAEGER_PROPAGATION"
)

// appVars are the variables that app containers get, in order.
var appVars = []string{serviceNameVar, propagationVar}

// scrapeAnnotations go on the workload, each only if it is absent.
var scrapeAnnotations = []struct{ key, value string }{
	{"prometheus.io/port", "14271"},
	{"prometheus.io/scrape", "true"},
}

// labelValue cuts an instance's name to a valid label value.
func labelValue(instanceName string) string {
	return strings.TrimRight(cut(instanceName, 63), "-.")
}

// collectorPrefix is the default collector address up to its namespace.
func collectorPrefix(instanceName string) string {
	return "dns:///" + strings.ReplaceAll(cut(instanceName, 44), ".", "-") + "-collector-headless."
}

const collectorSuffix = ".svc:14250"

func cut(s string, length int) string { return s[:min(len(s), length)] }

// nameIn returns the name in an instance's namespace/name.
func nameIn(key string) string { return key[strings.IndexByte(key, '/')+1:] }
