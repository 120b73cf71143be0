package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

func sidecarSet(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: %s}, spec: {selector: {matchLabels: {%[1]s: "yes"}}, %s}}`, name, spec)
}

func sidecarPod(labels string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {` + labels + `}}, spec: {containers: [{name: app, image: "app:1"}]}}`
}

func sidecarAwaitAdmitted(c *cluster.Cluster, labels, containers string) {
	c.Eventually(func() error {
		pod, err := c.API.Admit(sidecarPod(labels))
		if err != nil {
			return err
		}
		return cluster.Match(pod.Object, "{spec: {containers: ["+containers+"]}}")
	})
}

// TestSidecarAdmission covers what a case cannot set up: sets that were stored
// without Graft, another webhook, and Graft's absence. Its parts run in order.
func TestSidecarAdmission(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{
		Deploy: cluster.CRDsOnly, NoControllers: true, NoGraft: true,
		APIServerFlags: []string{"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"},
	})
	c.Create(sidecarSet("broken", `containers: [{name: broken, image: i, ports: 80}]`))
	c.Create(sidecarSet("stalled", `containers: [{name: stalled, image: i}], updateStrategy: {maxUnavailable: 0}`))
	c.Install()
	graft := c.StartGraft()
	c.AwaitWebhookConfigurations()

	t.Run("stored sets keep working, and an unusable one is reported", func(t *testing.T) {
		c := c.For(t).NewNamespace()
		sidecarAwaitAdmitted(c, `broken: "yes", stalled: "yes"`, `{name: stalled}, {name: app}`)
		c.In("default").Expect("event?fieldSelector=reason=InvalidSidecarSet", `{involvedObject: {name: broken}, message: {$regex: ports}}`)

		_, stderr, err := c.TryKubectl("", "patch", "sidecarset/stalled", "--type=merge", "-p", `{"spec":{"revisionHistoryLimit":3}}`)
		if err != nil || !strings.Contains(stderr, "Warning: spec.updateStrategy.maxUnavailable") {
			t.Errorf("editing a set with a stored mistake: %v: %s", err, stderr)
		}
		c.Patch("sidecarset/broken", `{spec: {containers: [{name: mended, image: i}]}}`)
		sidecarAwaitAdmitted(c, `broken: "yes"`, `{name: mended}, {name: app}`)
	})

	t.Run("revisions are written where owner references need a right", func(t *testing.T) {
		c.For(t).In("graft-system").Expect("controllerrevision?labelSelector=kruise.io/sidecarset-name=stalled",
			`{metadata: {ownerReferences: [{name: stalled, controller: true, blockOwnerDeletion: true}]}}`)
	})

	t.Run("the containers and volumes that a set may not hold are those that a pod may not", func(t *testing.T) {
		sidecarCheckPodRules(t, c.For(t).NewNamespace())
	})

	t.Run("a damaged allow-list is reported", func(t *testing.T) {
		c := c.For(t).In("graft-system")
		c.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: kruise-configuration}, data: {SidecarSet_PatchPodMetadata_WhiteList: "{"}}`)
		c.Expect("event?fieldSelector=reason=InvalidAllowList", `{involvedObject: {name: kruise-configuration}}`)
	})

	t.Run("a namespace with too many labels is no way around a set", func(t *testing.T) {
		c := c.For(t).NewNamespace()
		c.Create(sidecarSet("scoped", `namespaceSelector: {matchLabels: {l0: a}}, containers: [{name: scoped, image: i}]`))
		var labels []string
		for i := range 256 {
			labels = append(labels, fmt.Sprintf("l%d: a", i))
		}
		c.Patch("namespace/"+c.Namespace(), "{metadata: {labels: {"+strings.Join(labels, ", ")+"}}}")
		if _, err := c.API.Create(sidecarPod(`scoped: "yes"`)); err == nil || !strings.Contains(err.Error(), "more than 256 labels") {
			t.Errorf("creating a pod: %v", err)
		}
		c.In("default").Expect("event?fieldSelector=reason=PodRefused", `{involvedObject: {name: scoped}, message: {$regex: "`+c.Namespace()+`"}}`)
		c.Patch("namespace/"+c.Namespace(), `{metadata: {labels: {l1: null}}}`)
		sidecarAwaitAdmitted(c, `scoped: "yes"`, `{name: scoped}, {name: app}`)
	})

	t.Run("a label from a later webhook is seen", func(t *testing.T) {
		c := c.For(t).NewNamespace()
		c.Create(sidecarSet("late", `containers: [{name: late, image: i}]`))
		sidecarInstallLabeller(t, c, "late")
		sidecarAwaitAdmitted(c, `stalled: "yes"`, `{name: late}, {name: stalled}, {name: app}`)
		if n := graft.Metrics().Sum("graft_sidecarset_injections_total", `revision="latest"`); n < 2 {
			t.Errorf("counted %v injections", n)
		}
	})

	t.Run("a set that is being deleted is still validated, but can go without Graft", func(t *testing.T) {
		c := c.For(t)
		c.Patch("sidecarset/late", `{metadata: {finalizers: [example.com/hold]}}`)
		c.Delete("sidecarset/late")
		_, stderr, err := c.TryKubectl("", "patch", "sidecarset/late", "--type=merge", "-p", `{"spec":{"selector":null}}`)
		if err == nil || !strings.Contains(stderr, "spec.selector") {
			t.Errorf("an invalid edit: %v: %s", err, stderr)
		}
		graft.Kill()
		c.Patch("sidecarset/late", `{metadata: {finalizers: null}}`)
		c.ExpectGone("sidecarset/late")
		if _, err := c.API.Create(sidecarSet("unchecked", `containers: [{name: a, image: i}]`)); err == nil {
			t.Error("a set was stored unchecked")
		}
	})
}

// sidecarCheckPodRules asks the API server about the rules that validation is tested with.
func sidecarCheckPodRules(t *testing.T, c *cluster.Cluster) {
	text, err := os.ReadFile(cluster.Path(t, "internal/podspec/testdata/pod-rules.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var rules []struct{ Container, Volumes, Refusal string }
	if err := yaml.Unmarshal(text, &rules); err != nil || len(rules) == 0 {
		t.Fatalf("%d rules: %v", len(rules), err)
	}
	for _, r := range rules {
		_, err := c.API.Admit(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {serviceAccountName: default, containers: [{name: a, image: i, %s}],
			volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, persistentVolumeClaim: {claimName: b}}, %s]}}`, r.Container, r.Volumes))
		if refused := api.Code(err) == http.StatusUnprocessableEntity || api.Code(err) == http.StatusBadRequest; refused != (r.Refusal != "") || !refused && err != nil {
			t.Errorf("%s%s: Graft says %q, and the API server %v", r.Container, r.Volumes, r.Refusal, err)
		}
	}
}

// sidecarInstallLabeller adds a webhook that runs after Graft's and labels the namespace's new pods.
func sidecarInstallLabeller(t *testing.T, c *cluster.Cluster, label string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/metadata/labels/` + label + `","value":"yes"}]`),
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	ca, _ := json.Marshal(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	c.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: labeller}, webhooks: [{
		name: labeller.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
		namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %q}},
		rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}]}`, server.URL, ca, c.Namespace()))
}
