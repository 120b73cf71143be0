package otel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
)

const restricted = "graft.dev/scope: Namespace"

// The guard's rules must select exactly the pods that the webhook injects, whatever the annotations say.
func TestChoiceAndGuardAgree(t *testing.T) {
	others := []string{
		instanceYAML("obs/shared", "", ""), instanceYAML("obs/private", restricted, ""),
		strings.Replace(instanceYAML("shop/gateway", "", ""), "mode: sidecar,", "", 1),
		strings.Replace(instanceYAML("shop/leaving", "", ""), "annotations:", `deletionTimestamp: "2020-01-01T00:00:00Z", annotations:`, 1),
	}
	values := []string{"", "true", "TRUE", "false", "main", "shop/main", "bad", "gateway", "leaving", "shared", "obs/shared", "obs/private", "/main", "a/b/c"}
	main := instanceYAML("shop/main", restricted, "")
	for auto, own := range map[string][]string{"shop.main": {main}, "": {main, instanceYAML("shop/bad", "", "priorityClassName: a"), instanceYAML("shop/false", "", "")}} {
		f := newFixture(t, append(own, others...)...)
		leadsTo := map[string]string{"true": auto, "TRUE": auto, "main": "shop.main", "shop/main": "shop.main", "obs/shared": "obs.shared"}
		for _, inherited := range values {
			f.put(namespaceYAML("shop", inherited))
			rules := f.PodRules()
			for _, annotation := range values {
				deciding := annotation
				if annotation == "" || strings.EqualFold(annotation, "true") && inherited != "" && inherited != "false" {
					deciding = inherited
				}
				name, pod := fmt.Sprintf("%q in %q", annotation, inherited), podYAML(annotation, "", "")
				doc, warnings := f.admit(pod)
				got := doc.Get(labelPath...).Str()
				if got != leadsTo[deciding] || (warnings != "") != (got == "" && deciding != "" && deciding != "false") {
					t.Errorf("%s: got %q and the warnings %q, want %q", name, got, warnings, leadsTo[deciding])
				}
				if _, offered, _ := strings.Cut(warnings, "could name"); strings.Contains(offered, "private") {
					t.Errorf("%s: another tenant's instance shows in %q", name, warnings)
				}
				missing, _ := f.Missing(t.Context(), "shop", parse(t, pod))
				if guarded := feature.AnyGuards(rules, "shop", parse(t, pod)); guarded != (got != "") || guarded != (missing != "") {
					t.Errorf("%s: gets %q, but guarded is %t and missing is %q", name, got, guarded, missing)
				}
				if again, _ := f.admit(string(doc.Raw())); again.Changed() || feature.AnyGuards(rules, "shop", doc.Root()) {
					t.Errorf("%s: the admitted pod is guarded, or changes again: %s", name, again.Patch())
				}
			}
		}
	}
}

func TestAPodThatCannotHoldTheCollectorIsUnchanged(t *testing.T) {
	agent := "containers: [{name: app}, {name: jaeger-agent, ports: [{containerPort: 6831, protocol: UDP}]}]"
	for _, c := range []struct{ spec, pod, want string }{
		{"volumeMounts: [{name: logs, mountPath: /l}]", "", `uses the volume "logs"`},
		{"initContainers: [{name: i, image: i, volumeMounts: [{name: logs, mountPath: /l}]}]", "", `i uses the volume "logs"`},
		{"securityContext: {runAsUser: 1}", "os: {name: windows}", "Windows"},
		{"resources: {requests: {cpu: 2}}", "resources: {limits: {cpu: 1}}", "above its limit"},
		{"resources: {requests: {cpu: 2}}", "resources: {requests: {cpu: 1}}", "raise spec.resources.requests to 2"},
		{"lifecycle: {preStop: {sleep: {seconds: 31}}}", "", "grace period of 30 s"},
		{"lifecycle: {stopSignal: SIGINT}", "", "spec.os.name"},
		{withReceivers(t, "jaeger: {protocols: {thrift_compact: {}}}"), agent, "jaeger-agent holds port 6831/UDP"},
	} {
		doc, warnings := newFixture(t, instanceYAML("shop/main", "", c.spec)).admit(podYAML("true", "", c.pod))
		if expectText(t, c.spec, warnings, c.want); doc.Changed() {
			t.Errorf("%s: the pod was changed: %s", c.spec, doc.Patch())
		}
	}
}

func TestInject(t *testing.T) {
	const label = "labels: {" + injectedLabel + ": a}"
	const own = "initContainers: [{name: otc-container}]"
	for _, c := range []struct{ name, spec, pod, initContainers, warning string }{
		{"the pod's name wins", "initContainers: [{name: app, image: i}, {name: b, image: i}]", podYAML("true", "", ""), "b otc-container", ""},
		{"a shared port", "", podYAML("true", "", "containers: [{name: app, ports: [{containerPort: 8888}]}]"), "otc-container", "port 8888/TCP"},
		{"another protocol", "", podYAML("true", "", "containers: [{name: app, ports: [{containerPort: 8888, protocol: UDP}]}]"), "otc-container", ""},
		{"an agent on other ports", "", podYAML("true", "", "containers: [{name: jaeger-agent, ports: [{containerPort: 5778}]}]"), "otc-container", ""},
		{"an autoscaled pod", "", podYAML("true", "", "containers: [{name: app, resources: {requests: {cpu: 1}}}]"), "otc-container", "autoscaler"},
		{"false removes a copy", "", podYAML("false", label, own), "", ""},
		{"false leaves the pod's own", "", podYAML("false", "", own), "otc-container", ""},
		{"no annotation leaves a copy", "", podYAML("", label, own), "otc-container", ""},
		{"kube-system", "", strings.Replace(podYAML("shop/main", "", ""), "namespace: shop", "namespace: kube-system", 1), "", ""},
		{"a mirror pod", "", strings.Replace(podYAML("true", "", ""), "annotations: {", "annotations: {kubernetes.io/config.mirror: a, ", 1), "", ""},
		{"full annotations", "", strings.Replace(podYAML("true", "", ""), "annotations: {", "annotations: {a: "+strings.Repeat("x", 256<<10-50)+", ", 1), "", "no room"},
	} {
		doc, warnings := newFixture(t, instanceYAML("shop/main", "", c.spec)).admit(c.pod)
		var names []string
		for _, container := range doc.Get("spec", "initContainers").Items() {
			names = append(names, container.Get("name").Str())
		}
		if got := strings.Join(names, " "); got != c.initContainers || got == "" && doc.Get(labelPath...).Present() {
			t.Errorf("%s: got %q and the label %s, want %q", c.name, got, doc.Get(labelPath...).Raw(), c.initContainers)
		}
		expectText(t, c.name, warnings, c.warning)
	}
}

func TestExplainAndReport(t *testing.T) {
	const ofStatefulSet = "uid: u, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: u, controller: true}]"
	f := newFixture(t, instanceYAML("shop/main", "graft.dev/rollout: Restart", withReceivers(t, "jaeger: {protocols: {thrift_compact: {}}}")),
		instanceYAML("other/bad", "", "priorityClassName: a"))
	admitted := func(name, metadata string) string {
		doc, _ := f.admit(podYAML("true", "name: "+name+", "+metadata, ""))
		return string(doc.Raw())
	}
	old, bare := admitted("pod-old", ofStatefulSet), admitted("pod-bare", "uid: u")
	f.settings[imageSetting] = "collector:2"
	for _, c := range []struct {
		object, summary string
		state           feature.State
	}{
		{old, "is outdated: it keeps an earlier collector, and gets the current collector when it is recreated; Graft restarts", feature.Outdated},
		{bare, "is outdated", feature.Held},
		{admitted("pod-new", ofStatefulSet), "has the current collector of shop/main", feature.Updated},
		{podYAML("true", "name: pod-missing, uid: u", ""), "is missing its collector", feature.Missing},
		{podYAML("true", "name: pod-operator, uid: u", "initContainers: [{name: otc-container}]"), "already", ""},
		{podYAML("true", "name: pod-agent, uid: u", "containers: [{name: jaeger-agent, ports: [{containerPort: 6831, protocol: UDP}]}]"), "holds port", ""},
		{podYAML("typo", "name: pod-typo, uid: u", ""), "no such instance; it could name main", ""},
		{podYAML("", "name: pod-plain, uid: u", ""), "", ""},
		{`{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, annotations: {sidecar.opentelemetry.io/inject: "true"}}, spec: {template: {}}}`,
			"move it to the pod template", ""},
	} {
		f.put(c.object)
		obj, summary := parse(t, c.object), ""
		name := obj.Get("metadata", "name").Str()
		explained, err := f.Explain(t.Context(), obj)
		if err != nil {
			t.Fatal(err)
		}
		for _, finding := range explained {
			summary += finding.Summary
		}
		expectText(t, name, summary, c.summary)
		var state feature.State
		for _, item := range f.Reports()[0].Items() {
			if item.Name == name {
				state = item.State
			}
		}
		if state != c.state {
			t.Errorf("%s is %q, want %q", name, state, c.state)
		}
	}

	reports := f.Reports()
	expectText(t, "main", reports[0].Attention, "1 pod is missing")
	expectText(t, "bad", reports[1].Attention, "spec.priorityClassName")
	if s := f.countPods(); len(s.restarts) != 1 || s.unserved["shop"] != 1 {
		t.Errorf("got the restarts %v and the unserved pods %v, want one of each", s.restarts, s.unserved)
	}
	explained, _ := f.Explain(t.Context(), parse(t, instanceYAML("shop/main", "", "")))
	expectText(t, "the instance", string(jsondoc.Encode(explained)), "2 pods keep the earlier collector")
}
