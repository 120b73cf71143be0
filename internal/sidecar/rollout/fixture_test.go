package rollout

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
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

// templates holds every template that a test has made, by either hash.
var templates sync.Map

func desiredFor(spec string) *desired { return desiredFrom(setJSON(spec)) }

func desiredFrom(stored jsondoc.Raw) *desired {
	set := sidecar.Decode(stored)
	templates.Store(set.Hash, set.Template())
	templates.Store(set.ImagelessHash, set.Template())
	return desiredOf(must(set, set.Err), func(_, hash string) *sidecar.Template {
		template, _ := templates.Load(hash)
		found, _ := template.(*sidecar.Template)
		return found
	})
}

// withoutRevisions makes a set forget its earlier templates.
func (d *desired) withoutRevisions() *desired {
	d.findTemplate = func(string, string) *sidecar.Template { return nil }
	return d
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
		p.inject(c, templateContainer(t.Template(), c.name))
	}
	p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "app", Image: "app:1"})
	return p
}

func (p *fakePod) inject(c sidecarSpec, from *sidecar.Container) {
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
	for i := range added {
		added[i].Env = []corev1.EnvVar{{Name: sidecar.InjectedEnv, Value: "true"}}
		added[i].Resources, added[i].ResizePolicy, added[i].StartupProbe = *from.Resources.DeepCopy(), from.ResizePolicy, from.StartupProbe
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
			s.Resources = c.Resources.DeepCopy()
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

func (p *fakePod) match(d *desired) *matchedPod { return new(d.match(p.decode())) }

// take gives the pod a step at the given time, whether or not the set's strategy would.
func (p *fakePod) take(d *desired, kind writeKind, now time.Time) jsondoc.Raw {
	s := snapshotOf(d, p)
	s.now = now
	plan := d.plan(s)
	m := plan.pods.all[0]
	m.action, m.paid, plan.writes = kind, m.paid || m.containersReady, nil
	plan.addStep(m)
	patch := plan.patch(&plan.writes[0], m.pod, "log-rev")
	p.patch(patch)
	return patch
}

func (p *fakePod) upgradeTo(d *desired) *fakePod {
	p.take(d, upgradeWrite, epoch)
	return p
}

// withoutSteps leaves the pod as the first release of Graft would have.
func withoutSteps(p *fakePod) { delete(p.Annotations, stepsAnnotation) }

// byOpenKruise leaves the pod as OpenKruise would have.
func byOpenKruise(p *fakePod) {
	withoutSteps(p)
	delete(p.Annotations, writesAnnotation)
}

// unready returns a change after which a container and its pod are not ready.
func unready(name, reason string, since time.Time) func(*fakePod) {
	return func(p *fakePod) {
		s := p.status(name)
		s.Ready = false
		if reason != "" {
			s.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		}
		p.setReady(false, since)
	}
}

var (
	appCrashes = unready("app", "CrashLoopBackOff", epoch.Add(-time.Hour))
	pullFails  = unready("proxy", "ImagePullBackOff", epoch)
)

func onDeadNode(p *fakePod) { p.setReady(false, epoch.Add(-time.Hour)).Spec.NodeName = "dead" }

func inJob(p *fakePod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }

func owned(p *fakePod) {
	p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", UID: "web-uid", Controller: new(true)}}
}

func (p *fakePod) status(name string) *corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{p.Status.InitContainerStatuses, p.Status.ContainerStatuses} {
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
			return &statuses[i]
		}
	}
	panic(p.Name + " has no container " + name)
}

func (p *fakePod) images() string {
	var images []string
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		images = append(images, c.Image)
	}
	return strings.Join(images, " ")
}

// snapshotOf returns a cluster with these pods, in which every node but "dead" is ready.
func snapshotOf(d *desired, pods ...*fakePod) *snapshot {
	s := &snapshot{
		now: epoch, ordered: true, planState: &planState{},
		nodeReady:   func(name string) bool { return name != "dead" },
		inScope:     func(string) bool { return true },
		budgetsIn:   func(string) []*disruptionBudget { return nil },
		getsLatest:  func(*pod) bool { return true },
		conflicting: func(*pod) []*desired { return nil },
	}
	byOwner := map[owner][]*pod{}
	s.podsOf = func(of owner) []*pod { return byOwner[of] }
	for _, fake := range pods {
		p := fake.decode()
		switch open := p.openStep().Open; {
		case d.SelectsPod(p.labels).OK:
			s.selected = append(s.selected, p)
		case open && p.revisionOf(d.Name) != nil:
			s.deselected = append(s.deselected, p)
		}
		if p.openStep().Open {
			s.stepping = append(s.stepping, p)
		}
		if p.hasOwner() {
			byOwner[p.owner.Value()] = append(byOwner[p.owner.Value()], p)
		}
	}
	return s
}

func planFor(d *desired, pods ...*fakePod) *plan { return d.plan(snapshotOf(d, pods...)) }

// carryOut applies a plan's patches to the pods, and describes its writes.
func carryOut(p *plan, pods ...*fakePod) string {
	var done []string
	for i, w := range p.writes {
		done = append(done, string(w.kind)+" "+w.pod.name)
		fake := pods[slices.IndexFunc(pods, func(fake *fakePod) bool { return fake.Name == w.pod.name })]
		if w.kind != evictWrite {
			fake.patch(p.patch(&p.writes[i], w.pod.withAllAnnotations(fake.json().Value()), "log-rev"))
		}
	}
	return strings.Join(done, ", ")
}

// stepped names the pods that get a step.
func stepped(p *plan) string {
	var pods []*matchedPod
	for _, w := range p.writes[:p.steps] {
		pods = append(pods, w.pod)
	}
	return namesOf(pods)
}

func namesOf(pods []*matchedPod) string {
	names := make([]string, len(pods))
	for i, m := range pods {
		names[i] = m.name
	}
	return strings.Join(names, " ")
}
