package daemonset

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/kube"
)

func TestSettings(t *testing.T) {
	const absent = "(absent)"
	for _, tc := range []struct {
		strategy, budget, updateType string
		want                         strategy
		of40                         int
		warning                      string
	}{
		{absent, absent, "OnDelete", "", 4, ""},
		{"AdvancedRollingUpdate", absent, "OnDelete", rolling, 4, ""},
		{"advancedROLLINGupdate", "3", "OnDelete", rolling, 3, ""},
		{"auto", "0", "OnDelete", rolling, 4, ""},
		{"Auto", "0%", "OnDelete", rolling, 4, ""},
		{"Auto", "26%", "OnDelete", rolling, 11, ""},
		{"Auto", "2000000000%", "OnDelete", rolling, 40, ""},
		{"ota", absent, "OnDelete", ota, 4, ""},
		{"OTA", "many", "OnDelete", ota, 0, budgetAnnotation},
		{"Rolling", absent, "OnDelete", "", 4, strategyAnnotation},
		{"", absent, "OnDelete", "", 4, strategyAnnotation},
		{"OTA", absent, "RollingUpdate", "", 4, "OnDelete"},
		{"Auto", absent, "", "", 4, "OnDelete"},
		{"Auto", "-1", "OnDelete", "", 0, budgetAnnotation},
		{"Auto", "-5%", "OnDelete", "", 0, budgetAnnotation},
		{"Auto", "1.5", "OnDelete", "", 0, budgetAnnotation},
		{"Auto", "", "OnDelete", "", 0, budgetAnnotation},
		{"Auto", "5%%", "OnDelete", "", 0, budgetAnnotation},
		{"Auto", "99999999999", "OnDelete", "", 0, budgetAnnotation},
	} {
		annotations := map[string]string{}
		for key, value := range map[string]string{strategyAnnotation: tc.strategy, budgetAnnotation: tc.budget} {
			if value != absent {
				annotations[key] = value
			}
		}
		got := readSettings(annotations, tc.updateType)
		warnings := strings.Join(got.warnings, "\n")
		if got.strategy != tc.want || got.budget.of(40) != tc.of40 || (warnings == "") != (tc.warning == "") || !strings.Contains(warnings, tc.warning) {
			t.Errorf("%+v: got %+v", tc, got)
		}
	}
}

func FuzzBudget(f *testing.F) {
	for _, text := range []string{"1", "0%", "-3", "2147483647%", "%", "+2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if b, ok := parseBudget(text); ok && (b.of(5000) < 1 || b.Type == intstr.String && b.of(5000) > 5000) {
			t.Errorf("%q allows %d of 5000 nodes", text, b.of(5000))
		}
	})
}

func TestPlacement(t *testing.T) {
	term := func(text string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + text + "]}}}"
	}
	expression := func(text string) string { return term("{matchExpressions: [{" + text + "}]}") }
	for _, tc := range []struct {
		spec, taint string
		want        bool
	}{
		{"", "", true},
		{"nodeName: other", "", false},
		{"nodeSelector: {zone: east}", "", true},
		{"nodeSelector: {rack: ''}", "", false},
		{expression("key: zone, operator: In, values: [east]"), "", true},
		{expression("key: zone, operator: NotIn, values: [east]"), "", false},
		{expression("key: rack, operator: NotIn, values: [r1]"), "", true},
		{expression("key: rack, operator: Exists"), "", false},
		{expression("key: rack, operator: DoesNotExist"), "", true},
		{expression("key: cores, operator: Gt, values: ['3']"), "", true},
		{expression("key: cores, operator: Lt, values: ['4']"), "", false},
		{expression("key: zone, operator: Lt, values: ['4']"), "", false},
		{term("{}"), "", false},
		{term("{}, {matchFields: [{key: metadata.name, operator: In, values: [edge]}]}"), "", true},
		{"", "{key: gpu, effect: NoSchedule}", false},
		{"", "{key: gpu, effect: NoExecute}", false},
		{"", "{key: gpu, effect: PreferNoSchedule}", true},
		{"tolerations: [{operator: Exists}]", "{key: gpu, effect: NoSchedule}", true},
		{"tolerations: [{key: gpu, value: a}]", "{key: gpu, value: a, effect: NoSchedule}", true},
		{"tolerations: [{key: gpu, value: a}]", "{key: gpu, value: b, effect: NoSchedule}", false},
		{"tolerations: [{key: gpu, effect: NoExecute}]", "{key: gpu, effect: NoSchedule}", false},
		{"tolerations: [{key: sla, operator: Gt, value: '90'}]", "{key: sla, value: '95', effect: NoSchedule}", true},
		{"", "{key: node.kubernetes.io/unschedulable, effect: NoSchedule}", true},
		{"", "{key: node.kubernetes.io/unreachable, effect: NoExecute}", true},
		{"", "{key: node.kubernetes.io/unreachable, effect: NoSchedule}", false},
		{"", "{key: node.kubernetes.io/network-unavailable, effect: NoSchedule}", false},
		{"hostNetwork: true", "{key: node.kubernetes.io/network-unavailable, effect: NoSchedule}", true},
	} {
		var spec corev1.PodSpec
		if err := parse(t, "{"+tc.spec+"}").Decode(&spec); err != nil {
			t.Fatal(err)
		}
		n, _ := decodeNode(kube.Key{Name: "edge"}, parse(t, "{metadata: {labels: {zone: east, cores: '4'}}, spec: {taints: ["+tc.taint+"]}}"))
		if p := placementOf(&spec); p.admits(n) != tc.want {
			t.Errorf("{%s} on a node with taints [%s]: want %v", tc.spec, tc.taint, tc.want)
		}
	}
}

func TestTargetHashComesFromTheLatestRevision(t *testing.T) {
	ds := decodeDaemonSet(parse(t, daemonSetYAML(strategyAnnotation+": OTA")))
	edited := func(replacements ...string) *revision {
		r, _ := decodeRevision(kube.Key{}, parse(t, strings.NewReplacer(replacements...).Replace(revisionYAML)))
		return r
	}
	for name, tc := range map[string]struct {
		revisions []*revision
		want      string
	}{
		"none yet":                 {nil, ""},
		"the latest":               {[]*revision{edited(), edited("revision: 2", "revision: 1", "hash: new", "hash: old")}, "new"},
		"encoded by another build": {[]*revision{edited("$patch: replace", "metadata: {creationTimestamp: null}")}, "new"},
		"a rollback not yet seen":  {[]*revision{edited(), edited("revision: 2", "revision: 3", "agent:2", "agent:3")}, ""},
		"unreadable":               {[]*revision{edited(`"agent:2"`, "[]")}, ""},
	} {
		if got := targetHash(ds, tc.revisions); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestUnreadableTemplateIsAMistakeNotAnAbsence(t *testing.T) {
	ds := decodeDaemonSet(parse(t, strings.Replace(daemonSetYAML(strategyAnnotation+": Auto"), `"agent:2"`, "[]", 1)))
	if ds.strategy != "" || len(ds.warnings) != 1 || !strings.Contains(ds.warnings[0], "spec.template") {
		t.Errorf("got %+v", ds.settings)
	}
}

func TestDecodePod(t *testing.T) {
	unbound := strings.Replace(podYAML("a", "old"), "nodeName: a", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
		{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}}}`, 1)
	if p, ok := decodePod(kube.Key{}, parse(t, unbound)); !ok || p.node.Value() != "b" {
		t.Errorf("an unbound pod: got %#v", p)
	}
	for _, kind := range []string{"ReplicaSet", "Job"} {
		if _, ok := decodePod(kube.Key{}, parse(t, strings.Replace(podYAML("a", "old"), "DaemonSet", kind, 1))); ok {
			t.Errorf("kept the pod of a %s", kind)
		}
	}
	for statuses, want := range map[string]bool{
		"{name: a, imageID: x}, {name: b, imageID: z}":  true,
		"{name: a, imageID: x}, {name: b, imageID: ''}": false,
		"{name: a, imageID: x}":                         false,
	} {
		p, _ := decodePod(kube.Key{}, parse(t, `{metadata: {ownerReferences: [{kind: Job, name: image-pre-pull-x, controller: true}]},
			spec: {containers: [{name: a}, {name: b}]}, status: {containerStatuses: [`+statuses+`]}}`))
		if p.pulled != want {
			t.Errorf("%s: pulled is %v", statuses, p.pulled)
		}
	}
}

func TestAHugeExponentIsNotExpanded(t *testing.T) {
	huge := strings.NewReplacer("name: main,", "name: main, resources: {limits: {cpu: '1e-999999999'}},").Replace
	if r, _ := decodeRevision(kube.Key{}, parse(t, huge(revisionYAML))); r.template != (templateDigest{}) {
		t.Error("the revision's template was decoded")
	}
	if ds := decodeDaemonSet(parse(t, huge(daemonSetYAML(strategyAnnotation+": OTA")))); len(ds.warnings) != 1 {
		t.Errorf("got %+v", ds.settings)
	}
}
