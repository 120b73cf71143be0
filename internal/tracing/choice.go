package tracing

import (
	"fmt"
	"strings"

	"github.com/graft/graft/internal/tenancy"
)

// asksNamespace reports whether the Namespace's annotation can change the
// choice of a workload whose own annotation is own.
func asksNamespace(kind, own string) bool {
	return tenancy.DependsOnNamespace(own) && (own != "" || kind == kindDeployment)
}

// choose combines a workload's own inject annotation with its Namespace's. A
// Namespace alone selects only Deployments, as with jaeger-operator, so that
// installing Graft restarts no StatefulSet or DaemonSet.
func choose(kind, own, namespace string) tenancy.Choice {
	if own == "" && kind != kindDeployment {
		return tenancy.Choice{Reason: fmt.Sprintf("the %s has no annotation %s, and a Namespace's selects only Deployments", kind, injectKey)}
	}
	return tenancy.Choose(injectKey, kind, own, namespace)
}

// exemption says why a workload with these labels is never touched, or returns "".
func exemption(label func(key string) string) string {
	switch {
	case label("name") == "jaeger-operator":
		return "its label name=jaeger-operator marks it as the operator itself"
	case label("app") == "jaeger" && label("app.kubernetes.io/component") != "query":
		return "its label app=jaeger marks it as a part of a Jaeger back end"
	}
	return ""
}

// quote makes a user's text safe for a warning: one line, of bounded length.
func quote(text string) string {
	const most = 80
	if len(text) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:most], ""))
	}
	return fmt.Sprintf("%q", text)
}
