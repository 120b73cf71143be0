package main

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/e2e/internal/api"
)

// Each side has a namespace that only its own admission selects.
var sides = []struct{ namespace, title string }{
	{"none", "No admission, and no sidecar"},
	{"policy", "MutatingAdmissionPolicy"},
	{"floor", "The floor webhook"},
	{"guarded", "The floor and an idle guard"},
	{"shop", "Graft"},
}

// podCreation times real creates through the API server, one at a time.
func (b *bench) podCreation() {
	b.startCluster("--feature-gates", "MutatingAdmissionPolicy=true", "--runtime-config", "admissionregistration.k8s.io/v1beta1=true")
	b.createSet()
	pod := b.podIn(b.review("typical"))
	delete(pod.Map("metadata"), "managedFields")
	injected := b.Admit(pod)
	b.installPeers(injected)

	bodies := map[string]string{}
	for _, side := range sides {
		pod.Map("metadata")["namespace"] = side.namespace
		bodies[side.namespace] = pod.String()
		want := injected
		if side.namespace == "none" {
			want = pod
		}
		b.Eventually(func() error {
			if got := b.Admit(pod); !reflect.DeepEqual(got["spec"], want["spec"]) {
				return fmt.Errorf("a pod in %s has the spec %s, want %s", side.namespace, got.Map("spec"), want.Map("spec"))
			}
			return nil
		})
	}

	b.timeCreates(bodies, b.scaled(50)) // to warm up
	all := map[string][]float64{}
	var ratios []float64
	for range rounds {
		took := b.timeCreates(bodies, b.scaled(150))
		ratios = append(ratios, median(took["shop"])/median(took["policy"]))
		for namespace := range took {
			all[namespace] = append(all[namespace], took[namespace]...)
		}
	}
	b.table("Pod create through the API server", "Median", "99th percentile")
	for _, side := range sides {
		took := all[side.namespace]
		b.row("%s | %.2f ms | %.1f ms", side.title, median(took), slices.Sorted(slices.Values(took))[len(took)*99/100])
		b.createTimes = append(b.createTimes, bar{side.title, median(took), side.namespace == "shop"})
	}
	b.limitRatio("Pod create through the API server, over a MutatingAdmissionPolicy", ratios, 1.05, 1)
}

// timeCreates creates count pods in each namespace, and returns the milliseconds
// that each took. The order is random, since a create leaves work that slows the next.
func (b *bench) timeCreates(bodies map[string]string, count int) map[string][]float64 {
	took := map[string][]float64{}
	for range count {
		for _, side := range rand.Perm(len(sides)) {
			namespace := sides[side].namespace
			began := time.Now()
			reply, err := b.API.Do(http.MethodPost, "/api/v1/namespaces/"+namespace+"/pods", "", bodies[namespace])
			took[namespace] = append(took[namespace], time.Since(began).Seconds()*1000)
			b.must(err)
			if hasSidecar := len(reply.Object.Items("spec.containers")) == 2; hasSidecar == (namespace == "none") {
				b.t.Fatalf("a pod in %s has the wrong containers: %s", namespace, reply.Object.Map("spec"))
			}
		}
	}
	return took
}

// installPeers keeps Graft out of the other sides' namespaces, and has the floor and a policy inject what it does.
func (b *bench) installPeers(injected api.Object) {
	for _, side := range sides[:len(sides)-1] {
		b.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: ` + side.namespace + `}}`)
		exclude := `[{op: add, path: /webhooks/0/namespaceSelector/matchExpressions/0/values/-, value: ` + side.namespace + `}]`
		b.Patch("mutatingwebhookconfiguration/graft-pods", exclude)
		b.Patch("validatingwebhookconfiguration/graft-guard", exclude)
	}
	const podCreates = `[{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]`
	floor := fmt.Sprintf(`name: floor.graft.dev, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %q}, rules: %s`,
		b.startFloor(b.review("typical")).url, base64.StdEncoding.EncodeToString(b.CA), podCreates)
	b.Create(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: floor},
  webhooks: [{` + floor + `, namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [floor, guarded]}]}}]}`)
	// No guard can cost less than one that is never called, and whose condition reads nothing.
	b.Create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: floor},
  webhooks: [{` + floor + `, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: guarded}}, matchConditions: [{name: never, expression: "false"}]}]}`)

	// The policy is as cheap as one can be: a JSON Patch of constants, with no condition and no annotation.
	var operations []string
	for _, list := range []string{"containers", "volumes"} {
		for i, item := range injected.Items("spec." + list) {
			if strings.HasPrefix(item.Str("name"), "log-agent") {
				operations = append(operations, fmt.Sprintf(`JSONPatch{op: "add", path: "/spec/%s/%d", value: %s}`, list, i, celOf("Object.spec."+list, map[string]any(item))))
			}
		}
	}
	b.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: log-agent},
  spec: {reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: %q}}],
    matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: policy}},
      objectSelector: {matchLabels: {app.kubernetes.io/name: checkout}}, resourceRules: %s}}}`, "["+strings.Join(operations, ", ")+"]", podCreates))
	b.Create(`{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: {name: log-agent}, spec: {policyName: log-agent}}`)
	b.AwaitWebhookConfigurations()
}

// celOf writes a JSON value as a CEL literal of the given type.
func celOf(celType string, value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+": "+celOf(celType+"."+key, value[key]))
		}
		return celType + "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, celOf(celType, item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprintf("%#v", value)
}
