package rollout

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

var epoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setJSON returns the set "log", which selects app=web, with more of its spec in YAML.
func setJSON(spec string) jsondoc.Raw {
	return must(yaml.YAMLToJSON([]byte(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet,
metadata: {name: log, uid: set-uid, resourceVersion: "70", generation: 2},
spec: {selector: {matchLabels: {app: web}}, ` + spec + `}}`)))
}

func desiredFor(spec string) *desired {
	set := sidecar.Decode(setJSON(spec))
	return desiredOf(must(set, set.Err))
}

func cold(image string) string { return fmt.Sprintf("containers: [{name: proxy, image: %q}]", image) }

func hot(image string) string {
	return fmt.Sprintf(`containers: [{name: proxy, image: %q, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "idle:1"}}]`, image)
}

func native(image string) string {
	return fmt.Sprintf("initContainers: [{name: proxy, image: %q, restartPolicy: Always}]", image)
}

// A fakePod is a pod as the API server holds it, and its kubelet.
type fakePod struct {
	corev1.Pod
	started map[string]string // the image that each container was last started from
}

// newPod returns a pod that t was injected into and that has not started.
func newPod(name string, t *desired, labels ...string) *fakePod {
	p := &fakePod{started: map[string]string{}}
	p.ObjectMeta = metav1.ObjectMeta{
		Namespace: "shop", Name: name, UID: types.UID(name), ResourceVersion: "1", CreationTimestamp: metav1.NewTime(epoch),
		Labels: map[string]string{"app": "web"},
		Annotations: map[string]string{
			sidecar.InjectedAnnotation:      t.Name,
			sidecar.HashAnnotation:          sidecar.Hashes{t.Name: {Hash: t.Hash}}.String(),
			sidecar.ImagelessHashAnnotation: sidecar.Hashes{t.Name: {Hash: t.ImagelessHash}}.String(),
		},
	}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		p.Labels[key] = value
	}
	p.Spec.NodeName, p.Status.Phase = "node", corev1.PodPending
	for _, c := range t.sidecars {
		p.inject(c)
	}
	p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "app", Image: "app:1"})
	return p
}

func (p *fakePod) inject(c sidecarSpec) {
	added := []corev1.Container{{Name: c.name, Image: c.image}}
	if c.hot {
		first, second := sidecar.Twins(c.name)
		added = []corev1.Container{{Name: first, Image: c.image}, {Name: second, Image: c.emptyImage}}
		maps.Copy(p.Annotations, map[string]string{
			sidecar.WorkingTwinsAnnotation:   sidecar.WorkingTwins{c.name: first}.String(),
			sidecar.VersionAnnotation(first): "1", sidecar.VersionAltAnnotation(first): "0",
			sidecar.VersionAnnotation(second): "0", sidecar.VersionAltAnnotation(second): "1",
		})
	}
	if !c.native {
		p.Spec.Containers = append(p.Spec.Containers, added...)
		return
	}
	for _, container := range added {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		p.Spec.InitContainers = append(p.Spec.InitContainers, container)
	}
}

func runningPod(name string, t *desired, labels ...string) *fakePod {
	return newPod(name, t, labels...).sync()
}

// sync acts as a real kubelet does: it restarts each container whose image has
// changed, and reports images in the runtime's spelling. Here the tags of one
// repository are all one image, and "broken" is never ready.
func (p *fakePod) sync() *fakePod {
	ready := true
	start := func(containers []corev1.Container, statuses *[]corev1.ContainerStatus) {
		for i, c := range containers {
			if i == len(*statuses) {
				*statuses = append(*statuses, corev1.ContainerStatus{Name: c.Name, RestartCount: -1})
			}
			s := &(*statuses)[i]
			if p.started[c.Name] != c.Image {
				repository, _, _ := strings.Cut(c.Image, ":")
				s.RestartCount++
				s.ContainerID = c.Name + strconv.Itoa(int(s.RestartCount))
				s.Image, s.ImageID, s.Ready = "docker.io/library/"+repository+":any", "sha256:"+repository, repository != "broken"
				p.started[c.Name] = c.Image
			}
			ready = ready && s.Ready
		}
	}
	start(p.Spec.InitContainers, &p.Status.InitContainerStatuses)
	start(p.Spec.Containers, &p.Status.ContainerStatuses)
	p.Status.Phase = corev1.PodRunning
	return p.setReady(ready, epoch)
}

func (p *fakePod) setReady(ready bool, since time.Time) *fakePod {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(since)}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	others := slices.DeleteFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	p.Status.Conditions = slices.Insert(others, 0, condition)
	return p
}

func (p *fakePod) with(change func(*fakePod)) *fakePod {
	change(p)
	return p
}

func (p *fakePod) patch(patch []byte) *fakePod {
	merged := must(strategicpatch.StrategicMergePatch(jsondoc.Encode(p.Pod), patch, corev1.Pod{}))
	p.Pod = corev1.Pod{}
	return must(p, json.Unmarshal(merged, &p.Pod))
}

func (p *fakePod) json() jsondoc.Raw {
	p.APIVersion, p.Kind = "v1", "Pod"
	return jsondoc.Encode(p.Pod)
}

func (p *fakePod) decode() *pod {
	return decodePod(kube.Key{Namespace: p.Namespace, Name: p.Name}, p.json().Value())
}

func (p *fakePod) match(t *desired) *matchedPod {
	m, matched := t.match(p.decode())
	if !matched {
		panic(p.Name + " is not matched")
	}
	return &m
}

func (p *fakePod) upgradeTo(t *desired) *fakePod {
	return p.patch(t.upgrade(p.match(t), "log-rev", epoch).patch())
}

func (p *fakePod) images() string {
	var images []string
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		images = append(images, c.Image)
	}
	return strings.Join(images, " ")
}

func groupsOf(t *desired, pods ...*fakePod) *podGroups {
	decoded := make([]*pod, len(pods))
	for i, p := range pods {
		decoded[i] = p.decode()
	}
	return t.groupPods(decoded)
}

func namesOf(members []*matchedPod) string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	return strings.Join(names, " ")
}

func noneUnconfirmed(*pod) bool { return false }
