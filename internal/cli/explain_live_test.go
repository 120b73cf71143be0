package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/manifest"
)

// withCluster points the kubeconfig at a server that holds the objects of a manifest. It ignores selectors.
func withCluster(t *testing.T, text string) {
	t.Helper()
	objects, err := manifest.Parse("cluster", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		items := []jsondoc.Raw{}
		for _, object := range objects {
			key, plural := kube.KeyOf(object.JSON.Value()), "/"+strings.ToLower(kube.GVKOf(object.JSON.Value()).Kind)+"s"
			if strings.HasSuffix(r.URL.Path, plural+"/"+key.Name) {
				_, _ = w.Write(object.JSON)
				return
			}
			if scope, ok := strings.CutSuffix(r.URL.Path, plural); ok && (!strings.Contains(scope, "/namespaces/") || strings.HasSuffix(scope, "/"+key.Namespace)) {
				items = append(items, object.JSON)
			}
		}
		if !r.URL.Query().Has("limit") {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(jsondoc.Encode(map[string]any{"metadata": map[string]string{"resourceVersion": "1"}, "items": items}))
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	config := fmt.Sprintf("current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: %q}}]\n", server.URL)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", path)
}

func TestExplainHeadsAPoolWorkloadWithWhatItsLoopWouldDo(t *testing.T) {
	const spec = `{selector: {matchLabels: {app: till}}, template: {metadata: {labels: {app: till}}, spec: {containers: [{name: till, image: "till:%d"}]}}}`
	const pool = `{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: shop, uid: p}, spec: {type: Edge}}`
	workload := fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till-shop
  namespace: default
  uid: w
  labels: {apps.openyurt.io/pool-name: shop}
  ownerReferences: [{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, name: till, uid: s, controller: true}]
spec: `+spec, 1)
	subject := func(pool string) string {
		return fmt.Sprintf(`
apiVersion: apps.openyurt.io/v1beta1
kind: YurtAppSet
metadata: {name: till, namespace: default, uid: s}
spec: {pools: [%s], workload: {workloadTemplate: {deploymentTemplate: {spec: `+spec+`}}}}`, pool, 2)
	}
	for want, others := range map[string]string{
		"unchanged":        pool,
		"would be changed": documents(pool, subject("shop")),
		"would be deleted": documents(pool, subject("office")),
	} {
		withCluster(t, documents(others, workload))
		if got := runWith(t, workload, "explain", "-f", "-"); !strings.HasPrefix(got.stdout, "deployment/till-shop in default: "+want+"\n") {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}

const graftDeployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: graft, namespace: graft-system}}"

func TestExplainKnowsWhereGraftRunsBeforeASwitch(t *testing.T) {
	const (
		restricted = "{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}"
		marker     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: graft-system, labels: {graft.dev/feature: sidecarset}}}"
	)
	namespaces := []string{fmt.Sprintf(restricted, "graft-system"), fmt.Sprintf(restricted, "shop"), graftDeployment}
	for _, installed := range []bool{false, true} {
		objects := slices.Clone(namespaces)
		if installed {
			objects = append(objects, marker)
		}
		withCluster(t, documents(objects...))
		got := runWith(t, proxySet, "explain", "-f", "-", "--system-namespace", "kruise-system")
		if !strings.Contains(got.stdout, "selects in namespace shop:") || strings.Contains(got.stderr, "kruise-system") ||
			strings.Contains(got.stderr, "not installed in graft-system: sidecarset") == installed {
			t.Errorf("installed %v: got %+v", installed, got)
		}
	}
}

func TestExplainGivesASavedPodItsNamespace(t *testing.T) {
	const (
		set = `{apiVersion: apps.kruise.io/v1alpha1, kind: SidecarSet, metadata: {name: proxy},
  spec: {namespace: shop, selector: {matchLabels: {app: web}}, containers: [{name: proxy, image: "proxy:1"}]}}`
		saved = `{apiVersion: v1, kind: Pod, metadata: {name: web-0, uid: u, labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}`
	)
	explain := func(pod, namespace string) outcome {
		return runWith(t, documents(set, pod), "explain", "--local", "-f", "-", "-n", namespace, "pod/web-0")
	}
	got := explain(saved, "shop")
	if want := explain(strings.Replace(saved, "uid: u", "uid: u, namespace: shop", 1), "shop"); got != want || !strings.Contains(got.stdout, "sidecarset/proxy") {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestExplainWarnsThatTheAllowListWouldRefuseTheNextChange(t *testing.T) {
	const allowList = `{apiVersion: v1, kind: ConfigMap, metadata: {name: kruise-configuration, namespace: graft-system},
  data: {SidecarSet_PatchPodMetadata_WhiteList: '{"rules":[{"allowedAnnotationKeyExprs":["^team$"]}]}'}}`
	withCluster(t, documents(proxySet+"  patchPodMetadata: [{annotations: {team: a, tier: b}}]\n", allowList))
	if got := runWith(t, "", "explain", "sidecarset/proxy"); !strings.Contains(got.stdout, "does not allow the annotations tier\n") {
		t.Errorf("got %+v", got)
	}
}

func TestExplainFindsGraftsNamespace(t *testing.T) {
	const webhooks = `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: graft-pods},
  webhooks: [{clientConfig: {service: {namespace: platform}}}]}`
	elsewhere := strings.Replace(graftDeployment, "graft-system", "ops", 1)
	for want, objects := range map[string]string{
		"platform":     documents(webhooks, elsewhere),
		"ops":          elsewhere,
		"graft-system": documents(elsewhere, strings.Replace(graftDeployment, "graft-system", "tenant", 1)),
	} {
		withCluster(t, objects)
		if got := runWith(t, proxySet, "explain", "-f-"); !strings.Contains(got.stderr, "not installed in "+want+":") {
			t.Errorf("want namespace %s, got %+v", want, got)
		}
	}
}
