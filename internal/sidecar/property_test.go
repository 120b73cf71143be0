package sidecar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// some joins a random subset of YAML fields.
func some(r *rand.Rand, fields ...string) string {
	return strings.Join(slices.DeleteFunc(fields, func(string) bool { return r.IntN(2) == 0 }), ", ")
}

func randomSidecar(r *rand.Rand, name string, more ...string) string {
	return fmt.Sprintf(`{name: %s, image: "i:1", %s}`, name, some(r, append(more,
		hot, `podInjectPolicy: `+[]string{beforeApp, afterApp}[r.IntN(2)], `args: ["\"<\\>\n", "é"]`,
		`shareVolumePolicy: {type: enabled}`, `transferEnv: [{sourceContainerName: app, envNames: [A, B]}]`,
		fmt.Sprintf(`volumeMounts: [{name: v%d, mountPath: /own}]`, r.IntN(4)))...))
}

func randomSet(r *rand.Rand, name string) string {
	return fmt.Sprintf(`volumes: [{name: v0}, {name: v1}], containers: [%s, %s], %s`,
		randomSidecar(r, name+"-z", `resourcesPolicy: {resourcesExpr: {requests: {cpu: cpu/2}}}`), randomSidecar(r, name+"-a"),
		some(r, `initContainers: [`+randomSidecar(r, name+"-i", `restartPolicy: Always`)+`]`,
			`imagePullSecrets: [{name: s}]`, `patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {a/b: '{"`+name+`":1}'}}]`))
}

func randomPod(r *rand.Rand) string {
	app := some(r, `env: [{name: A, value: "~/"}]`, `volumeMounts: [{name: v2, mountPath: /v, subPathExpr: $(A)}]`, `resources: {requests: {cpu: 1}}`, `newField: [1]`)
	return fmt.Sprintf(`metadata: {%s}, spec: {containers: [{name: app, %s}], volumes: [{name: v2}, {name: v3}], %s}`,
		some(r, `annotations: {a/b: "{}"}`), app, some(r, `initContainers: [{name: own}]`, `imagePullSecrets: [{name: s}]`, `newField: {a: 1}`))
}

// The patch itself is held against evanphx/json-patch in every review; see world.review.
func TestInjectionProperties(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 60 {
		w := newWorld(t)
		w.putAllowList(allowAll)
		for _, i := range r.Perm(1 + r.IntN(3)) {
			w.apply(fmt.Sprint("set", i), randomSet(r, fmt.Sprint("s", i)))
		}
		for range 5 {
			pod := w.pod(randomPod(r))
			a := w.inject(pod)
			if a.refusal != "" {
				t.Fatal(a.refusal)
			}
			checkOnlyAdds(t, a)
			checkConsistent(t, decodeAs[corev1.Pod](t, a.object.Raw()), w.Sets.Len())
			missing, err := w.Missing(t.Context(), "shop", a.object)
			if again := w.inject(a.object.Raw()); again.patch != nil || len(missing) > 0 || err != nil {
				t.Fatalf("after injection: patch %s, %d sets missing, %v", again.patch, len(missing), err)
			}
		}
	}
}

func checkOnlyAdds(t *testing.T, a answer) {
	t.Helper()
	for _, op := range jsondoc.Raw(a.patch).Value().Items() {
		if !op.Get("op").Is("add") && !strings.HasPrefix(op.Get("path").Str(), "/metadata/annotations/") || len(op.Get("value").Items()) > 1 {
			t.Fatalf("%s does not add one item", op.Raw())
		}
	}
}

func checkConsistent(t *testing.T, pod corev1.Pod, sets int) {
	t.Helper()
	c, volumes, containers := &check{}, map[string]bool{}, map[string]bool{}
	for _, volume := range pod.Spec.Volumes {
		c.unique(specPath, volume.Name, volumes)
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		c.unique(specPath, container.Name, containers)
		for _, mount := range container.VolumeMounts {
			if !volumes[mount.Name] {
				t.Fatalf("%s mounts %s, which the pod lacks", container.Name, mount.Name)
			}
		}
	}
	hashes, err := ParseHashes(pod.Annotations[HashAnnotation])
	if len(c.errs) > 0 || err != nil || len(hashes) != sets || hashes.String() != pod.Annotations[HashAnnotation] {
		t.Fatalf("errs %v, %v in annotation %s", c.errs, err, pod.Annotations[HashAnnotation])
	}
}

// checkAnySpec checks that whatever is admitted can be used, and that whatever is stored does no harm.
func checkAnySpec(t *testing.T, spec, pod jsondoc.Raw) {
	t.Helper()
	w := newWorld(t)
	set := jsondoc.Raw(`{"apiVersion":"apps.kruise.io/v1beta1","kind":"SidecarSet","metadata":{"name":"log"},"spec":` + string(spec) + `}`)
	if doc := jsondoc.Edit(set.Value()); len(Default(doc)) == 0 {
		_, errs := w.Validate(t.Context(), doc.Root(), nil)
		if s := Decode(doc.Raw()); len(errs) == 0 && (s.Err != nil || doc.Err() != nil) {
			t.Fatalf("%s was admitted, but is unusable: %v, %v", spec, s.Err, doc.Err())
		}
	}
	Decode(set) // the store would hide a panic
	w.put(merged(t, set, `spec: {namespaceSelector: null}`))
	w.inject(pod)
}

func pathsIn(v *jsondoc.Value, at jsondoc.Path) (paths []jsondoc.Path) {
	for key, member := range v.Members() {
		paths = append(append(paths, at.Key(key)), pathsIn(member, at.Key(key))...)
	}
	for i, item := range v.Items() {
		paths = append(append(paths, at.Index(i)), pathsIn(item, at.Index(i))...)
	}
	return paths
}

func TestAnyValueInAnyPlace(t *testing.T) {
	r, w := rand.New(rand.NewPCG(7, 8)), newWorld(t)
	for range 3 {
		spec := w.manifest("log", "spec: {updateStrategy: {partition: 1}, "+randomSet(r, "s")+"}").Value().Get("spec")
		pod := w.pod(randomPod(r))
		for _, path := range pathsIn(spec, nil) {
			for _, value := range []string{`null`, `""`, `-1`, `{}`, `[null]`} {
				doc := jsondoc.Edit(spec.Clone())
				doc.Set(path, jsondoc.Raw(value))
				checkAnySpec(t, doc.Raw(), pod)
			}
		}
	}
}

func FuzzSet(f *testing.F) {
	r, w := rand.New(rand.NewPCG(9, 10)), newWorld(f)
	for range 8 {
		f.Add([]byte(w.manifest("log", "spec: {"+randomSet(r, "s")+"}").Value().Get("spec").Raw()))
	}
	pod := w.pod(randomPod(r))
	f.Fuzz(func(t *testing.T, spec []byte) {
		if _, err := jsondoc.Parse(spec); err == nil {
			// The API server passes on no duplicate keys.
			checkAnySpec(t, sortedKeys(spec), pod)
		}
	})
}
