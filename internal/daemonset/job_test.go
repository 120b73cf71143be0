package daemonset

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

func TestNewJob(t *testing.T) {
	var in pullInputs
	for text, into := range map[string]*corev1.PodSpec{
		`{serviceAccountName: agent, imagePullSecrets: [{name: registry}], securityContext: {runAsUser: 0},
			containers: [{name: main, image: "agent:2", securityContext: {privileged: true}}], initContainers: [{name: setup, image: "setup:1"}],
			volumes: [{name: host, hostPath: {path: /}}, {name: model, image: {reference: "model:2"}}]}`: &in.pod,
		`{containers: [{name: log, image: "log:1"}], imagePullSecrets: [{name: registry}, {name: logs}]}`: &in.injected,
	} {
		if err := parse(t, text).Decode(into); err != nil {
			t.Fatal(err)
		}
	}
	p, _ := decodePod(kube.Key{Namespace: "edge", Name: "agent-a"}, parse(t, podYAML("a", "old")))
	const puller = `command: ["true"], imagePullPolicy: Always, resources: {}, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`
	wantJSON(t, jsondoc.Encode(newJob(&in, p, "new")), `{apiVersion: batch/v1, kind: Job,
		metadata: {namespace: edge, name: image-pre-pull-agent-a-new,
			ownerReferences: [{apiVersion: v1, kind: Pod, name: agent-a, uid: pod-a, controller: true}]},
		spec: {activeDeadlineSeconds: 600, backoffLimit: 1, ttlSecondsAfterFinished: 30, template: {metadata: {}, spec: {
			nodeName: a, restartPolicy: OnFailure, serviceAccountName: agent, automountServiceAccountToken: false,
			imagePullSecrets: [{name: registry}, {name: logs}], tolerations: `+string(jsondoc.Encode(daemonTolerations))+`,
			securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}},
			volumes: [{name: prepull-0, image: {reference: "model:2", pullPolicy: Always}}],
			containers: [
				{name: prepull-main, image: "agent:2", volumeMounts: [{name: prepull-0, mountPath: /prepull-0, readOnly: true}], `+puller+`},
				{name: prepull-init-setup, image: "setup:1", `+puller+`},
				{name: prepull-sidecar-log, image: "log:1", `+puller+`}]}}}}`)

	in.pullerSelected = true
	if pod := jsondoc.Encode(newJob(&in, p, "new").Spec.Template); !podspec.Inert(pod.Value()) {
		t.Errorf("this pod would get sidecars: %s", pod)
	}
}

// A later release must find the Jobs of this one.
func TestLongJobNameIsPinned(t *testing.T) {
	got := jobName(&pod{Identity: kube.Identity{Name: "a-daemonset-with-quite-a-long-name-x.and-more-x7k2p"}}, "5d4f8b7c96")
	if want := "image-pre-pull-a-daemonset-with-quite-a-long-name-x-aa1da1b28d"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPullersHaveDistinctValidNames(t *testing.T) {
	long := strings.Repeat("x", 62)
	names := map[string]bool{}
	for _, c := range pullersFor(&pullInputs{pod: corev1.PodSpec{
		Containers:     []corev1.Container{{Name: "init-a"}, {Name: long + "1"}, {Name: long + "2"}},
		InitContainers: []corev1.Container{{Name: "a"}},
	}}) {
		names[c.Name] = true
		if errs := validation.IsDNS1123Label(c.Name); len(errs) > 0 {
			t.Errorf("%s: %v", c.Name, errs)
		}
	}
	if len(names) != 4 {
		t.Errorf("got %v", names)
	}
}
