package validate

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
)

const (
	poolTemplate = `{deploymentTemplate: {metadata: {labels: {app: till}}, spec: {selector: {matchLabels: {app: till}},
	  template: {metadata: {labels: {app: till}}, spec: {containers: [{name: app, image: "till:1", args: [a]}]}}}}}`
	nodePoolYAML = `{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: north}, spec: {type: Edge}}`
	appSetYAML   = `{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, metadata: {name: till, namespace: shop},
	  spec: {pools: [north], workload: {workloadTweaks: [], workloadTemplate: ` + poolTemplate + `}}}`
	topologyYAML = `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppSet, metadata: {name: till, namespace: shop},
	  spec: {selector: {matchLabels: {app: till}}, topology: {pools: [{name: east, replicas: 1}]}, workloadTemplate: ` + poolTemplate + `}}`
	appDaemonYAML = `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppDaemon, metadata: {name: till, namespace: shop},
	  spec: {selector: {matchLabels: {app: till}}, nodepoolSelector: {}, workloadTemplate: ` + poolTemplate + `}}`
	overriderYAML = `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppOverrider, metadata: {name: local, namespace: shop},
	  subject: {kind: YurtAppSet, name: till}, entries: [{pools: [north]}]}`
)

// A admissionCase is one write. Without old it is a create. The answer must contain denied, or else warns.
type admissionCase struct {
	object, old   string
	stored        []string
	denied, warns string
}

func runCases(t *testing.T, cases map[string]admissionCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) *jsondoc.Value {
				data, err := yaml.YAMLToJSON([]byte(text))
				if err != nil {
					t.Fatal(err)
				}
				return jsondoc.Raw(data).Value()
			}
			log := slog.New(slog.DiscardHandler)
			features := registry.New(feature.Env{Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log, Metrics: prometheus.NewRegistry()})
			if err := features.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
				t.Fatal(err)
			}
			for _, object := range c.stored {
				features.Put(parse(object))
			}
			object := parse(c.object)
			req := &admission.Request{Kind: kube.GVKOf(object), Operation: admissionv1.Create, Namespace: kube.KeyOf(object).Namespace, Object: jsondoc.Edit(object)}
			if c.old != "" {
				req.Operation, req.OldObject = admissionv1.Update, parse(c.old)
			}
			err := Table(features).Admit(t.Context(), req)
			if c.denied != "" {
				if _, denied := errors.AsType[*admission.Denial](err); !denied || !strings.Contains(err.Error(), c.denied) {
					t.Fatalf("got %v, want a denial with %q", err, c.denied)
				}
				return
			}
			warnings := strings.Join(req.Warnings, "\n")
			if err != nil || !strings.Contains(warnings, c.warns) || c.warns == "" && warnings != "" {
				t.Errorf("got %v and the warnings %q, want no error and %q", err, warnings, c.warns)
			}
		})
	}
}

// rewritten replaces each old text, which is followed by its new text.
func rewritten(object string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(object)
}

func TestNodePoolValidation(t *testing.T) {
	spec := func(fields string) string { return rewritten(nodePoolYAML, "type: Edge", fields) }
	runCases(t, map[string]admissionCase{
		"valid":                      {object: spec("labels: {a: b}, taints: [{key: k, effect: NoSchedule}, {key: k, effect: NoExecute}]")},
		"a name too long to label":   {object: rewritten(nodePoolYAML, "north", strings.Repeat("n", 64)), denied: "metadata.name"},
		"an unknown type":            {object: spec("type: Fog"), denied: "spec.type"},
		"hostNetwork in the cloud":   {object: spec("type: Cloud, hostNetwork: true"), denied: "spec.hostNetwork"},
		"an invalid label":           {object: spec("labels: {a: b c}"), denied: "spec.labels"},
		"an invalid annotation":      {object: spec("annotations: {a b: c}"), denied: "spec.annotations"},
		"a label that moves members": {object: spec("labels: {apps.openyurt.io/nodepool: south}"), denied: "would move the members"},
		"an unknown effect":          {object: spec("taints: [{key: k, effect: Never}]"), denied: "spec.taints[0].effect"},
		"a taint twice":              {object: spec("taints: [{key: k, effect: NoSchedule}, {key: k, value: v, effect: NoSchedule}]"), denied: "spec.taints[1]"},
		"a field of the wrong type":  {object: spec("taints: 3"), denied: "taints"},
		"a new type":                 {object: spec("type: Cloud"), old: nodePoolYAML, denied: "spec.type"},
		"a new hostNetwork":          {object: spec("hostNetwork: true"), old: nodePoolYAML, denied: "spec.hostNetwork"},
		"an unchanged invalid spec":  {object: spec("labels: {a: b c}"), old: spec("labels: {a: b c}")},
		"a field with no effect":     {object: spec("leaderReplicas: 2"), warns: "spec.leaderReplicas"},
	})
}

func withTweak(tweaks string) string {
	return rewritten(appSetYAML, "workloadTweaks: []", "workloadTweaks: [{pools: [north], tweaks: "+tweaks+"}]")
}

func fromBackup(app string) string {
	return rewritten(app, "namespace: shop", `namespace: shop, annotations: {graft.dev/pool-workloads: '{"app":"till","uid":"earlier"}'}`)
}

func withEntry(fields string) string {
	return rewritten(overriderYAML, "pools: [north]", "pools: [north], "+fields)
}

func TestAppValidation(t *testing.T) {
	pool := func(fields string) string { return rewritten(topologyYAML, "name: east, replicas: 1", fields) }
	stateful := func(field string) string {
		return rewritten(appSetYAML, "deploymentTemplate", "statefulSetTemplate", "spec: {selector", "spec: {"+field+", selector")
	}
	misspelt := rewritten(appSetYAML, "args: [a]", "securityContex: {runAsNonRoot: true}")
	noContainer := withTweak(`{containerImages: [{name: till, targetImage: "till:2"}]}`)
	removeArgs := withEntry("patches: [{operation: remove, path: /spec/template/spec/containers/0/args}]")
	runCases(t, map[string]admissionCase{
		"a valid YurtAppSet":          {object: withTweak("{replicas: 0}")},
		"a misspelt field":            {object: misspelt, denied: `deploymentTemplate: Invalid value: unknown field "spec.template.spec.containers[0].securityContex"`},
		"the same, added by an edit":  {object: misspelt, old: appSetYAML, denied: "securityContex"},
		"the same, stored already":    {object: rewritten(misspelt, "containers: [", "containers: [{name: first, image: i}, "), old: misspelt, warns: "securityContex"},
		"the same, from a backup":     {object: fromBackup(misspelt), warns: "securityContex"},
		"the same in a patch":         {object: withTweak("{patches: [{operation: add, path: /spec/replica, value: 2}]}"), denied: "tweaks.patches[0]"},
		"the same in a topology":      {object: pool("name: east, replicas: 1, patch: {spec: {replica: 2}}"), denied: "pools[0].patch"},
		"an image for no container":   {object: noContainer, denied: `containerImages[0]: Invalid value: there is no container "till"; name one of app`},
		"that image, stored already":  {object: rewritten(noContainer, "till:1", "till:3"), old: noContainer, warns: "no container"},
		"an invalid container":        {object: rewritten(appSetYAML, "args: [a]", "imagePullPolicy: Sometimes"), denied: "imagePullPolicy"},
		"too many pools":              {object: pool(strings.Repeat("name: p, replicas: 1}, {", 1000) + "name: p"), denied: "at most 1000"},
		"a valid topology":            {object: topologyYAML},
		"a valid YurtAppDaemon":       {object: appDaemonYAML},
		"no template":                 {object: rewritten(appSetYAML, poolTemplate, "{}"), denied: "spec.workload.workloadTemplate"},
		"no image":                    {object: rewritten(appSetYAML, `"till:1"`, `""`), denied: "containers[0].image"},
		"a negative history limit":    {object: rewritten(appSetYAML, "pools: [north]", "revisionHistoryLimit: -1"), denied: "spec.revisionHistoryLimit"},
		"a glob":                      {object: rewritten(appSetYAML, "[north]", `["n*"]`), warns: "no globs"},
		"a tweak with negative count": {object: withTweak("{replicas: -1}"), denied: "workloadTweaks[0].tweaks.replicas"},
		"a patch that cannot apply":   {object: withTweak("{patches: [{operation: remove, path: /spec/paused}]}"), denied: "tweaks.patches[0]"},
		"a daemon without pools":      {object: rewritten(appDaemonYAML, "nodepoolSelector: {},", ""), denied: "spec.nodepoolSelector"},
		"labels that miss a selector": {object: rewritten(appDaemonYAML, "Template: {metadata: {labels: {app: till}}", "Template: {metadata: {}"), denied: "must match spec.selector"},
		"a pool twice":                {object: pool("name: east, replicas: 1}, {name: east, replicas: 1"), denied: "pools[1].name"},
		"a pool without replicas":     {object: pool("name: east"), denied: "pools[0].replicas"},
		"an unknown operator":         {object: pool("name: east, replicas: 1, nodeSelectorTerm: {matchExpressions: [{key: a, operator: Near}]}"), denied: "Near"},
		"new tolerations":             {object: pool("name: east, replicas: 1, tolerations: [{key: a}]"), old: topologyYAML, denied: "pools[0].tolerations"},
		"a new kind":                  {object: stateful("serviceName: a"), old: appSetYAML, denied: "cannot be changed"},
		"a new selector":              {object: rewritten(appSetYAML, "app: till", "app: other"), old: appSetYAML, denied: "spec.selector"},
		"a new service":               {object: stateful("serviceName: b"), old: stateful("serviceName: a"), denied: "spec.serviceName"},
		"a default spelt out":         {object: stateful("podManagementPolicy: OrderedReady"), old: stateful("replicas: 1")},
		"an unchanged invalid spec":   {object: withTweak("{replicas: -1}"), old: withTweak("{replicas: -1}")},
		"an overrider no longer fits": {object: rewritten(appSetYAML, ", args: [a]", ""), old: appSetYAML, stored: []string{removeArgs}, warns: "will stay as it is"},
	})
}

func TestOverriderValidation(t *testing.T) {
	extraImage := rewritten(withEntry("items: [{image: {containerName: extra, imageClaim: i}}]"), "[north]", `[south, "*"]`)
	extraInNorth := withTweak("{patches: [{operation: add, path: /spec/template/spec/containers/-, value: {name: extra, image: i}}]}")
	unfit := withEntry("patches: [{operation: remove, path: /spec/paused}]")
	runCases(t, map[string]admissionCase{
		"valid":                           {object: withEntry("items: [{replicas: 2}]"), stored: []string{appSetYAML}},
		"another kind of subject":         {object: rewritten(overriderYAML, "kind: YurtAppSet", "kind: Deployment"), denied: "subject.kind"},
		"an image for no container":       {object: extraImage, stored: []string{appSetYAML}, denied: "entries[0].items[0].image"},
		"the same, during a restore":      {object: extraImage, stored: []string{fromBackup(appSetYAML)}, warns: "no container"},
		"a container that one pool has":   {object: extraImage, stored: []string{extraInNorth}},
		"a misspelt field":                {object: withEntry("patches: [{operation: add, path: /spec/replica, value: 2}]"), stored: []string{appSetYAML}, denied: "entries[0].patches[0]"},
		"a misspelt field in the subject": {object: overriderYAML, stored: []string{rewritten(appSetYAML, "args", "arg")}},
		"a new subject":                   {object: rewritten(overriderYAML, "name: till", "name: other"), old: overriderYAML, denied: "subject: Forbidden"},
		"a second overrider":              {object: rewritten(overriderYAML, "local", "second"), stored: []string{overriderYAML}, denied: "already has the overrider local"},
		"an empty pool name":              {object: rewritten(overriderYAML, "[north]", `[""]`), denied: "entries[0].pools[0]"},
		"only an exclusion":               {object: rewritten(overriderYAML, "[north]", "[-north]"), warns: "selects nothing"},
		"negative replicas":               {object: withEntry("items: [{replicas: -1}]"), denied: "entries[0].items[0].replicas"},
		"an unknown operation":            {object: withEntry("patches: [{operation: move, path: /spec}]"), denied: "patches[0].operation"},
		"a patch that cannot apply":       {object: unfit, stored: []string{appSetYAML}, denied: "entries[0].patches[0]"},
		"the same, before its subject":    {object: unfit},
		"the same, unchanged":             {object: unfit, old: unfit, stored: []string{appSetYAML}},
	})
}
