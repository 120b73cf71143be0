package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// TestRenderAgreesWithTheServer applies every folder of examples, and those of
// testdata/render, and compares what is stored with what graft render prints.
func TestRenderAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoControllers: true})
	for _, folder := range manifestFolders(t, cluster.Path(t, "examples"), cluster.Path(t, "e2e", "testdata", "render")) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			c := c.For(t).NewNamespace()
			rendered := renderFolder(t, c, folder)
			// A context's namespace, unlike -n, lets the files name others.
			kubeconfig := contextIn(t, c, c.Kubeconfig, c.Namespace())
			c.In("").Kubectl("--kubeconfig", kubeconfig, "apply", "-f", folder)
			for _, want := range rendered {
				c.Eventually(func() error { return agrees(c, want) })
			}
			expectNothingElseMade(t, c, rendered)
			expectNoChange(t, c, kubeconfig, folder)
			removeRules(c, rendered)
		})
	}
}

func manifestFolders(t *testing.T, roots ...string) []string {
	t.Helper()
	var folders []string
	for _, root := range roots {
		before := len(folders)
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".yaml" && !slices.Contains(folders, filepath.Dir(path)) {
				folders = append(folders, filepath.Dir(path))
			}
			return err
		})
		if err != nil || len(folders) == before {
			t.Fatalf("found no manifests in %s (%v)", root, err)
		}
	}
	return folders
}

// runGraft runs a command that ends by itself. env is all of its environment.
func runGraft(t *testing.T, env []string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), cluster.Binary(t), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{}, env...), &out, &messages
	err = cmd.Run()
	return out.String(), messages.String(), err
}

// renderFolder gives a namespace to the objects that name none. -n would refuse the others.
func renderFolder(t *testing.T, c *cluster.Cluster, folder string) []api.Object {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	var input []byte
	for _, file := range files {
		for _, obj := range cluster.ReadObjects(t, file) {
			if obj.Namespace() == "" && !slices.Contains([]string{"Namespace", "Node"}, obj.Str("kind")) {
				obj.Map("metadata")["namespace"] = c.Namespace()
			}
			input = append(input, obj.String()...)
		}
	}
	stdout, stderr, err := runGraft(t, nil, "render", "-f", c.WriteFile("render.json", input), "--pods")
	if err != nil {
		t.Fatalf("graft render: %v\n%s", err, stderr)
	}
	objects, err := api.ParseAll([]byte(stdout))
	if err != nil || len(objects) == 0 {
		t.Fatalf("graft render printed no objects (%v)", err)
	}
	return objects
}

func refOf(obj api.Object) string { return obj.Str("kind") + "/" + obj.Name() }

func clientFor(c *cluster.Cluster, obj api.Object) *api.Client {
	client := c.API.At(obj.Str("apiVersion"))
	if obj.Namespace() != "" {
		return client.In(obj.Namespace())
	}
	return client
}

// agrees compares a rendered object with the stored one. No controller runs,
// so the pod of a template is made here, from the stored workload.
func agrees(c *cluster.Cluster, rendered api.Object) error {
	stored, err := counterpart(c, rendered)
	if err != nil {
		return fmt.Errorf("%s: %w", refOf(rendered), err)
	}
	want, got := withoutGenerated(rendered), withoutGenerated(stored)
	if diff := cmp.Diff(want, withoutDefaults("", got, want)); diff != "" {
		return fmt.Errorf("%s (-rendered +stored):\n%s", refOf(rendered), diff)
	}
	return nil
}

func counterpart(c *cluster.Cluster, rendered api.Object) (api.Object, error) {
	client := clientFor(c, rendered)
	owner, fromTemplate := strings.CutSuffix(rendered.Str("metadata.generateName"), "-")
	if !fromTemplate {
		return client.Get(refOf(rendered))
	}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"} {
		if workload, err := c.API.In(rendered.Namespace()).Get(kind + "/" + owner); err == nil {
			reply, err := client.Admit(podFrom(workload, rendered))
			if rendered.Name() == "" && err == nil {
				delete(reply.Object.Map("metadata"), "name")
			}
			return reply.Object, err
		}
	}
	return nil, errors.New("its workload is not stored")
}

// podFrom takes only the identity that a controller would give from the rendered pod.
func podFrom(workload, rendered api.Object) api.Object {
	template := workload.Map("spec.template")
	if template == nil {
		template = workload.Map("spec.jobTemplate.spec.template")
	}
	metadata, spec := maps.Clone(rendered.Map("metadata")), template.Map("spec")
	metadata["annotations"] = template.Get("metadata.annotations")
	labels := api.Object{}
	for key, value := range rendered.Map("metadata.labels") {
		if strings.Contains(key, "kubernetes.io/") || key == "job-name" {
			labels[key] = value
		}
	}
	maps.Copy(labels, template.Map("metadata.labels"))
	metadata["labels"] = labels
	if workload.Str("kind") == "StatefulSet" {
		spec["hostname"], spec["subdomain"] = rendered.Name(), workload.Get("spec.serviceName")
		var volumes []api.Object
		for _, claim := range workload.Items("spec.volumeClaimTemplates") {
			volumes = append(volumes, api.Object{"name": claim.Name(), "persistentVolumeClaim": api.Object{"claimName": claim.Name() + "-" + rendered.Name()}})
		}
		spec["volumes"] = append(volumes, template.Items("spec.volumes")...)
	}
	return api.Object{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
}

var generatedValue = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// withoutGenerated drops the status, and blanks times and UIDs.
func withoutGenerated(obj api.Object) any {
	obj = maps.Clone(obj)
	delete(obj, "status")
	encoded, _ := json.Marshal(obj)
	var plain any
	_ = json.Unmarshal(generatedValue.ReplaceAll(encoded, []byte("generated")), &plain)
	return plain
}

// serverOwned matches the paths of the fields that the API server adds by itself.
var serverOwned = regexp.MustCompile(`(` + strings.Join([]string{
	`metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields)`,
	`annotations\.(kubectl\.kubernetes\.io/last-applied-configuration|deprecated\.daemonset\.template\.generation|kubernetes\.io/limit-ranger)`,
	`^YurtApp(Set|Daemon)\.metadata\.annotations\.graft\.dev/pool-workloads`, // Graft's controller keeps it, as it does the status
	`labels\.(kubernetes\.io/metadata\.name|(batch\.kubernetes\.io/)?(controller-uid|job-name))`,
	`^(Deployment|StatefulSet|DaemonSet)\.spec\.(replicas|revisionHistoryLimit|progressDeadlineSeconds|podManagementPolicy|serviceName)`,
	`^(Deployment|StatefulSet|DaemonSet)\.spec\.(strategy|updateStrategy|persistentVolumeClaimRetentionPolicy)(\..*)?`,
	`^StatefulSet\.spec\.volumeClaimTemplates\.(apiVersion|kind|status\.phase|spec\.volumeMode)`,
	`^(Pod|(Deployment|StatefulSet|DaemonSet)\.spec\.template)\.spec\.(` + strings.Join([]string{
		`dnsPolicy|restartPolicy|schedulerName|terminationGracePeriodSeconds|enableServiceLinks|preemptionPolicy|priority|serviceAccount`,
		`(initC|c)ontainers\.(imagePullPolicy|terminationMessage(Path|Policy)|ports\.protocol|env\.valueFrom\.fieldRef\.apiVersion)`,
		`(initC|c)ontainers\.\w+Probe\.(timeoutSeconds|periodSeconds|(success|failure)Threshold|httpGet\.(path|scheme))`,
		`(initC|c)ontainers\.env\.valueFrom\.resourceFieldRef\.divisor`,
		`volumes\.\w+\.(defaultMode|type)`,
	}, "|") + `)`,
	`^(Namespace|Service|LimitRange|Job|CronJob)\.spec\..*`,
	`^(ConfigMap|Service|LimitRange|Job|CronJob|Secret|ServiceAccount)\.metadata\.namespace`,
}, "|") + `)$`)

// withoutDefaults returns stored, less what rendered lacks and the server adds by itself.
func withoutDefaults(path string, stored, rendered any) any {
	switch stored := stored.(type) {
	case map[string]any:
		want, _ := rendered.(map[string]any)
		if path == "" {
			path = fmt.Sprint(stored["kind"])
		}
		kept := map[string]any{}
		for key, value := range stored {
			value = withoutDefaults(path+"."+key, value, want[key])
			if _, has := want[key]; has || !isEmpty(value) && !serverOwned.MatchString(path+"."+key) {
				kept[key] = value
			}
		}
		for key, value := range want {
			if _, has := kept[key]; !has && isEmpty(value) {
				kept[key] = value
			}
		}
		return kept
	case []any:
		want, _ := rendered.([]any)
		kept := []any{}
		for i, item := range stored {
			if i < len(want) {
				kept = append(kept, withoutDefaults(path, item, want[i]))
			} else if !isDefaultItem(path, item) {
				kept = append(kept, item)
			}
		}
		return kept
	default:
		return stored
	}
}

func isDefaultItem(path string, item any) bool {
	fields, _ := item.(map[string]any)
	return path == "Pod.spec.tolerations" && fields["tolerationSeconds"] == 300.0
}

func isEmpty(value any) bool {
	return slices.Contains([]string{"map[]", "[]", "<nil>"}, fmt.Sprint(value))
}

// expectNothingElseMade checks the other direction: the loops made no object that render left out.
func expectNothingElseMade(t *testing.T, c *cluster.Cluster, rendered []api.Object) {
	t.Helper()
	for _, kind := range []string{"Deployment", "StatefulSet", "PersistentPodState"} {
		for _, stored := range c.List(kind) {
			if !slices.ContainsFunc(rendered, func(o api.Object) bool { return o.Str("kind") == kind && o.Name() == stored.Name() }) {
				t.Errorf("%s/%s is stored, but was not rendered", kind, stored.Name())
			}
		}
	}
}

// expectNoChange lays files over the cluster that they were applied to.
func expectNoChange(t *testing.T, c *cluster.Cluster, kubeconfig, folder string) {
	t.Helper()
	c.Eventually(func() error {
		stdout, stderr, err := runGraft(t, nil, "explain", "--kubeconfig", kubeconfig, "-f", folder)
		for line := range strings.Lines(stdout) {
			// Going through a set's versions again does renumber its revisions.
			if isHeading := line[0] != ' '; isHeading && strings.Contains(line, ": would be") && !strings.HasPrefix(line, "controllerrevision/") {
				err = errors.New(line)
			}
		}
		if err != nil || !strings.Contains(stdout, ": unchanged") {
			return errors.Join(err, fmt.Errorf("explain of what was applied:\n%s%s", stdout, stderr))
		}
		return nil
	})
}

// removeRules deletes all that could reach into the next example. No garbage collector runs.
func removeRules(c *cluster.Cluster, rendered []api.Object) {
	for _, kind := range []string{"SidecarSet", "ControllerRevision", "Jaeger", "OpenTelemetryCollector", "YurtAppSet", "YurtAppDaemon", "Node", "NodePool", "ConfigMap"} {
		for _, obj := range rendered {
			if obj.Str("kind") != kind {
				continue
			}
			c.Eventually(func() error {
				_, err := clientFor(c, obj).Delete(refOf(obj))
				return err
			})
		}
	}
}

func TestOnlyServerDefaultsAreForgiven(t *testing.T) {
	t.Parallel()
	pod := func(spec string) any {
		obj, err := api.Parse(`{kind: Pod, spec: {` + spec + `}}`)
		if err != nil {
			t.Fatal(err)
		}
		return withoutGenerated(obj)
	}
	want := pod(`containers: [{name: app, imagePullPolicy: Never}]`)
	for stored, same := range map[string]bool{
		`containers: [{name: app, imagePullPolicy: Never, resources: {}}], dnsPolicy: ClusterFirst`: true,
		`containers: [{name: app, imagePullPolicy: Always}]`:                                        false,
		`containers: [{name: app, imagePullPolicy: Never, resources: {requests: {cpu: "1"}}}]`:      false,
		`containers: [{name: app, imagePullPolicy: Never}, {name: sidecar}]`:                        false,
		`containers: [{name: app}]`: false,
	} {
		if got := cmp.Equal(want, withoutDefaults("", pod(stored), want)); got != same {
			t.Errorf("%s: taken as the same: %t", stored, got)
		}
	}
}
