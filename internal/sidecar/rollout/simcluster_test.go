package rollout

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// A simCluster models an API server, its kubelets, two workload controllers and
// the disruption controller. To be quick, it holds pods as the cache does and
// applies each write's fields to them, with no JSON in between.
type simCluster struct {
	random    *rand.Rand
	revisions *simRevisions
	now       time.Time

	sets   []*simSet
	pods   []*simPod
	nodeUp [simNodes]bool
	wanted map[types.UID]int // by owner
	mirror string            // what a webhook puts before every image
	quota  bool              // no pod can be created

	// The PodDisruptionBudget covers the pods of web.
	webMaxUnavailable int
	budget            *disruptionBudget

	// disturbed holds the pods that were well until Graft restarted or evicted
	// them, and are not well again. An evicted pod's entry passes to its replacement.
	disturbed map[types.UID]disturbance

	version, created int
	backlog          []simChange
}

const (
	simNodes   = 3
	finalImage = "good:9"
)

var (
	simImages    = []string{"good:1", "good:2", "good:3", "broken:1", "broken:2", "missing:1"}
	simSetNames  = []string{"all", "services", "web"}
	simSelectors = []string{"web, db, job, bare", "web, db", "web"}
	simLabels    = map[string]kube.LabelSet{}
	simOwners    = map[string]unique.Handle[owner]{}
)

func init() {
	for _, app := range []string{"web", "db", "job", "bare"} {
		simLabels[app], _ = labelSetOf(jsondoc.Raw(`{"app":"` + app + `"}`).Value())
		if app != "bare" {
			simOwners[app] = unique.Make(owner{"shop", sidecar.Owner{Name: app, UID: types.UID(app)}})
		}
	}
}

func web(p *pod) bool { return p.labels == simLabels["web"] }

func (s *simSet) selects(p *pod) bool {
	return s.index == 0 || web(p) || s.index == 1 && p.labels == simLabels["db"]
}

type simChange struct {
	uid types.UID
	pod *pod // nil if it is gone
}

type disturbance struct {
	pod      *pod
	set      string
	wasReady bool
	evicted  bool // and not replaced yet
}

// A simPod is a pod as the API server has it, and the truth about it.
type simPod struct {
	*pod
	has     [3]simRevision    // by set; what the pod's spec holds
	running map[string]string // the image that each container was last started from

	appSick, gateClosed            bool
	refused, cannotResize, cramped bool
}

// A simRevision is one state of one set's container.
type simRevision struct {
	set, kind int // the kind is cold, hot or native
	image     string
	size, env int
}

// simRevisions compiles each revision once, for one goroutine.
type simRevisions struct {
	compiled  map[simRevision]*desired
	templates map[string]*sidecar.Template // by either hash
	sizings   map[[3]simRevision]unique.Handle[string]
}

func newSimRevisions() *simRevisions {
	return &simRevisions{map[simRevision]*desired{}, map[string]*sidecar.Template{}, map[[3]simRevision]unique.Handle[string]{}}
}

func simResources(size int) string { return fmt.Sprintf(`{"requests":{"cpu":"%d"}}`, size+1) }

func (r *simRevisions) of(revision simRevision) *desired {
	if r.compiled[revision] == nil {
		name := simSetNames[revision.set]
		list, extra := "containers", []string{"", "upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: 'idle:1'}", "restartPolicy: Always"}
		if revision.kind == 2 {
			list = "initContainers"
		}
		set := sidecar.Decode(fromYAML(fmt.Sprintf(
			"{metadata: {name: %s}, spec: {selector: {matchExpressions: [{key: app, operator: In, values: [%s]}]}, %s: [{name: %[1]s, image: %[4]q, args: ['%d'], resources: %s, %s}]}}",
			name, simSelectors[revision.set], list, revision.image, revision.env, simResources(revision.size), extra[revision.kind])))
		r.templates[set.Hash], r.templates[set.ImagelessHash] = set.Template(), set.Template()
		r.compiled[revision] = desiredOf(must(set, set.Err), func(_, hash string) *sidecar.Template { return r.templates[hash] })
	}
	return r.compiled[revision]
}

// setSizes makes the pod's resources those that it has by has.
func (r *simRevisions) setSizes(p *simPod) {
	key := p.has
	for i := range key {
		key[i].env, key[i].image = 0, key[i].image[:min(1, len(key[i].image))]
	}
	if _, found := r.sizings[key]; !found {
		lists := map[bool][]string{false: {`{"name":"app","resources":{"requests":{"cpu":"1"}}}`}}
		for _, c := range p.containers {
			if set := slices.Index(simSetNames, strings.TrimRight(c.name, "-12")); set >= 0 {
				policy := map[bool]string{true: `"restartPolicy":"Always",`}[c.native]
				lists[c.native] = append(lists[c.native], fmt.Sprintf(`{"name":%q,%s"resources":%s,"env":[{"name":"IS_INJECTED","value":"true"}]}`,
					c.name, policy, simResources(key[set].size)))
			}
		}
		r.sizings[key] = unique.Make(`{"spec":{"initContainers":[` + strings.Join(lists[true], ",") + `],"containers":[` + strings.Join(lists[false], ",") + `]}}`)
	}
	p.sizing = r.sizings[key]
}

func newSimCluster(random *rand.Rand, revisions *simRevisions) *simCluster {
	c := &simCluster{
		random: random, revisions: revisions, now: epoch, nodeUp: [simNodes]bool{true, true, true}, disturbed: map[types.UID]disturbance{},
		wanted: map[types.UID]int{"web": 2 + random.IntN(3), "db": 1 + random.IntN(2)},
		mirror: pick(random, []string{"", "", "mirror/"}), webMaxUnavailable: pick(random, []int{0, 1, 1, 1, 2, 9}),
	}
	if random.IntN(8) == 0 {
		c.create("db") // it is older than the sets
	}
	for i := range pick(random, []int{1, 1, 2, 2, 3}) {
		set := &simSet{index: i}
		c.apply(set, simRevision{set: i, kind: random.IntN(3), image: "good:1"}, strategy{
			maxUnavailable: intstr.Parse(pick(random, []string{"1", "1", "2", "3", "30%"})),
			minReady:       pick(random, []time.Duration{0, 0, 3 * time.Second}), evicts: random.IntN(2) == 0,
		})
		c.sets = append(c.sets, set)
	}
	c.replacePods()
	if extra := pick(random, []string{"", "job", "bare"}); extra != "" {
		c.create(extra)
	}
	for _, p := range c.pods {
		c.runKubelet(p)
		c.runKubelet(p)
	}
	for range random.IntN(3) {
		c.mishap(pick(random, c.pods))
	}
	return c
}

// apply stores a new generation of a set.
func (c *simCluster) apply(set *simSet, revision simRevision, strategy strategy) {
	d := *c.revisions.of(revision)
	stored := *d.Set
	if set.desired != nil {
		stored.Generation, stored.Status = set.Generation, set.Status
	}
	stored.Generation++
	d.Set, d.strategy = &stored, strategy
	set.desired, set.revision = &d, revision
}

// create makes a pod, injected with the latest revision of each set.
func (c *simCluster) create(app string) *simPod {
	c.created++
	name := app + "-" + strconv.Itoa(c.created)
	p := &simPod{running: map[string]string{}, pod: &pod{
		namespace: "shop", name: name, uid: types.UID(name), labels: simLabels[app], owner: simOwners[app], runsToCompletion: app == "job",
		nodeName: unique.Make(strconv.Itoa(c.random.IntN(simNodes))), stage: pending, createdAt: c.now.Unix(), injection: &injection{sharedState: &sharedState{}}, upgradedAt: c.now.Unix(),
	}}
	if !c.nodeUp[p.node()[0]-'0'] {
		p.nodeName = unique.Make("0") // this one never fails
	}
	for _, set := range c.sets {
		if !set.selects(p.pod) {
			continue
		}
		p.has[set.index] = set.revision
		p.revisions = append(p.revisions, injectedRevision{set: set.Name, hash: set.Hash, imagelessHash: set.ImagelessHash})
		if s := set.sidecars[0]; s.hot {
			p.containers = append(p.containers,
				container{name: s.twins[0], image: c.mirror + s.image, injected: true, twin: true},
				container{name: s.twins[1], image: c.mirror + s.emptyImage, injected: true, twin: true, idle: true, resting: true})
		} else {
			p.containers = append(p.containers, container{name: s.name, image: c.mirror + s.image, injected: true, native: s.native})
		}
	}
	p.containers = append(p.containers, container{name: "app", image: "app:1"})
	c.revisions.setSizes(p)
	c.pods = append(c.pods, p)
	c.publish(p)
	return p
}

// edit replaces the pod, which caches may hold, by a copy that can be changed.
func (p *simPod) edit() {
	copied, in, s := *p.pod, *p.injection, *p.sharedState
	s.containers, s.revisions = slices.Clone(s.containers), slices.Clone(s.revisions)
	copied.injection, in.sharedState = &in, &s
	p.pod = &copied
}

func (c *simCluster) publish(p *simPod) {
	c.version++
	p.resourceVersion = strconv.Itoa(c.version)
	p.completeSteps(nil)
	c.backlog = append(c.backlog, simChange{p.uid, p.pod})
	// A pod that was not Ready before owes only the sidecars of the set that disturbed it.
	d, disturbed := c.disturbed[p.uid]
	owed := func(k container) bool {
		return (d.wasReady || strings.HasPrefix(k.name, d.set)) && (!k.status.ready || p.running[k.name] != k.image)
	}
	if disturbed && (p.readyCondition || !d.wasReady) && !slices.ContainsFunc(p.containers, owed) {
		delete(c.disturbed, p.uid)
	}
}

func (p *simPod) kubeletIsBehind() bool {
	return slices.ContainsFunc(p.containers, func(k container) bool { return p.running[k.name] != k.image })
}

func (c *simCluster) remove(p *simPod) {
	c.version++
	c.backlog = append(c.backlog, simChange{uid: p.uid})
	c.pods = slices.DeleteFunc(slices.Clone(c.pods), func(other *simPod) bool { return other == p })
	if !c.disturbed[p.uid].evicted {
		delete(c.disturbed, p.uid)
	}
}

func (c *simCluster) find(uid types.UID) *simPod {
	if i := slices.IndexFunc(c.pods, func(p *simPod) bool { return p.uid == uid }); i >= 0 {
		return c.pods[i]
	}
	return nil
}

// runKubelet takes a pod one stage on: a container with a new image starts, and at the next call turns ready.
func (c *simCluster) runKubelet(p *simPod) {
	if p.node() == "" {
		return
	}
	was, up := p.pod, c.nodeUp[p.node()[0]-'0']
	changed := false
	set := func(i int, status containerStatus) {
		if status != p.containers[i].status {
			if !changed {
				p.edit()
			}
			p.containers[i].status, changed = status, true
		}
	}
	allReady := true
	for i := range was.containers {
		k := &was.containers[i]
		s := k.status
		switch {
		case !up:
		case strings.Contains(k.image, "missing"):
			s.present, s.ready, s.waiting, s.waitsForImage = true, false, "ImagePullBackOff", true
			p.running[k.name] = "nothing"
		case p.running[k.name] != k.image:
			s = containerStatus{present: true, restarts: s.restarts + 1, image: k.image, imageID: k.image}
			p.running[k.name] = k.image
		default:
			s.ready = !strings.Contains(k.image, "broken") && (k.injected || !p.appSick)
			s.staleResources = s.staleResources && p.cramped
		}
		set(i, s)
		allReady = allReady && s.ready
	}
	ready := allReady && up && !p.gateClosed
	pending := ""
	if up && p.cramped && slices.ContainsFunc(p.containers, func(k container) bool { return k.status.staleResources }) {
		pending = "Infeasible"
	}
	if !changed && ready == was.readyCondition && (!up || pending == was.resizePending) {
		return
	}
	if !changed {
		p.edit()
	}
	if ready != was.readyCondition {
		p.readyChangedAt = c.now.Unix()
	}
	p.stage, p.containersReady, p.readyCondition = running, allReady, ready
	if up {
		p.resizePending = pending
	}
	c.publish(p)
}

// mishap lets something go wrong, or right again, that is none of Graft's doing.
func (c *simCluster) mishap(p *simPod) {
	switch c.random.IntN(11) {
	case 0, 1:
		p.appSick = !p.appSick
	case 2:
		p.gateClosed = !p.gateClosed
	case 3:
		p.refused = !p.refused
	case 4:
		node := 1 + c.random.IntN(simNodes-1)
		c.nodeUp[node] = !c.nodeUp[node]
	case 5:
		// A pod that no node takes is replaced here only when it is deleted or evicted.
		unschedulable := c.create("bare")
		unschedulable.nodeName, unschedulable.stage = unique.Make(""), unscheduled
	case 6:
		p.cannotResize = true
	case 7:
		p.cramped = true
	case 8:
		c.quota = !c.quota
	default:
		if len(c.pods) > 2 && !c.replacing(p) {
			c.remove(p)
		}
		return
	}
	c.runKubelet(p)
}

// replacing reports whether p's owner is between an eviction and its replacement.
// Which new pod then replaces which is a matter of opinion, so no other pod is deleted.
func (c *simCluster) replacing(p *simPod) bool {
	return p.hasOwner() && slices.ContainsFunc(c.sets, func(set *simSet) bool { return len(set.Status.Evictions) > 0 })
}

// replacePods is the workload controllers.
func (c *simCluster) replacePods() {
	for _, app := range []string{"web", "db"} {
		have := 0
		for _, p := range c.pods {
			if p.owner == simOwners[app] {
				have++
			}
		}
		for ; have < c.wanted[types.UID(app)] && !c.quota; have++ {
			p := c.create(app)
			var first types.UID
			for uid, d := range c.disturbed {
				if d.evicted && d.pod.owner == p.owner && (first == "" || uid < first) {
					first = uid
				}
			}
			if first != "" {
				c.disturbed[p.uid] = disturbance{pod: p.pod, set: c.disturbed[first].set, wasReady: c.disturbed[first].wasReady}
				delete(c.disturbed, first)
			}
		}
	}
}

func (c *simCluster) allowedDisruptions() int {
	healthy := 0
	for _, p := range c.pods {
		if web(p.pod) && p.readyCondition {
			healthy++
		}
	}
	return max(0, healthy-max(0, c.wanted["web"]-c.webMaxUnavailable))
}

var webSelector = labels.SelectorFromSet(labels.Set{"app": "web"})

// updateBudget is the disruption controller.
func (c *simCluster) updateBudget() {
	if allowed := c.allowedDisruptions(); c.budget == nil || c.budget.allowed != allowed {
		c.budget = &disruptionBudget{webBudget, webSelector, allowed}
	}
}

func restartsInFact(w *podWrite) bool {
	return w.kind == evictWrite || slices.ContainsFunc(w.images, func(c imageChange) bool { return c.image != "" })
}

// write is the API server. It returns the pod's new version after a patch.
func (c *simCluster) write(set *simSet, plan *plan, w *podWrite) (string, error) {
	p, pods := c.find(w.pod.uid), schema.GroupResource{Resource: "pods"}
	switch {
	case p == nil && w.kind == evictWrite:
		return "", nil
	case p == nil:
		return "", apierrors.NewNotFound(pods, w.pod.name)
	case p.refused && w.kind.subresource() != "status":
		return "", apierrors.NewForbidden(pods, p.name, errors.New("change freeze"))
	case w.kind == evictWrite:
		return "", c.evict(set, p, w.pod)
	case p.resourceVersion != w.pod.resourceVersion:
		return "", apierrors.NewConflict(pods, p.name, errors.New("changed"))
	case w.kind == resizeWrite && p.cannotResize:
		return "", apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, p.name, nil)
	}
	if _, disturbed := c.disturbed[p.uid]; !disturbed && p.containersReady && restartsInFact(w) {
		c.disturbed[p.uid] = disturbance{pod: p.pod, set: set.Name, wasReady: p.readyCondition}
	}
	p.edit()
	revision := p.revisionOf(set.Name)
	for _, change := range w.images {
		k := p.container(change.container.name)
		if change.image != "" {
			k.before, k.write = &imageBefore{set.Name, k.status.imageID}, new(k.writeOf("", change.image))
			k.image, k.status.waitsForImage = c.mirror+change.image, false
		}
		k.resting = w.kind == resetWrite
		if w.kind == upgradeWrite && change.hot != "" {
			k.idle, p.container(change.other.name).idle = false, true
		}
	}
	switch w.kind {
	case upgradeWrite:
		revision.hash, revision.imagelessHash, revision.upgraded = plan.Hash, plan.ImagelessHash, true
		p.upgradedAt = plan.now.Unix()
	case resizeWrite:
		p.has[set.index].size = set.revision.size
		c.revisions.setSizes(p)
		for _, resized := range w.pod.resize.containers {
			k := p.container(resized.name)
			k.resourcesDigest, k.status.staleResources = k.resourcesDigest+1, k.status.present
		}
	}
	if w.kind != resizeWrite && w.kind != conditionWrite {
		revision.step, revision.hasStep = w.step, true
	}
	if w.condition != notReported {
		revision.upgradability = w.condition
	}
	c.publish(p)
	return p.resourceVersion, nil
}

// evict is the Eviction API. seen is the pod as Graft saw it.
func (c *simCluster) evict(set *simSet, p *simPod, seen *matchedPod) error {
	if web(p.pod) && p.readyCondition && c.allowedDisruptions() == 0 {
		return apierrors.NewTooManyRequests("the budget has no room", 10)
	}
	// An eviction names no version of the pod, so it disturbs only a pod that Graft saw well.
	d, disturbed := c.disturbed[p.uid]
	if disturbed || seen.containersReady && p.containersReady {
		c.disturbed[p.uid] = disturbance{p.pod, set.Name, d.wasReady || seen.readyCondition && p.readyCondition, true}
	}
	// If the owner was short of pods already, nobody can say which pod a new one replaces.
	short := func(e sidecar.Eviction) bool { return e.UID == p.uid && e.OwnerPods < c.wanted[e.Owner.UID] }
	if slices.ContainsFunc(set.Status.Evictions, short) {
		delete(c.disturbed, p.uid)
	}
	c.remove(p)
	return nil
}

// repairChargedPods is a person who attends to the pods that the sets' status names.
func (c *simCluster) repairChargedPods() {
	c.quota = false
	evicting := slices.ContainsFunc(c.sets, func(set *simSet) bool { return len(set.Status.Evictions) > 0 })
	for _, p := range c.pods {
		if !p.openStep().Open && (!evicting || !p.hasOwner()) {
			// A pod that falls sick later, after a paid step, would rightly stop the rollout.
			c.runKubelet(p)
			c.runKubelet(p)
			if !p.kubeletIsBehind() {
				continue
			}
		}
		p.appSick, p.gateClosed, p.refused = false, false, false
		if p.node() != "" {
			c.nodeUp[p.node()[0]-'0'] = true
		}
	}
	for _, p := range c.pods {
		beyondRepair := slices.ContainsFunc(c.sets, func(set *simSet) bool {
			has := p.has[set.index]
			stranded := has.env != set.revision.env || p.cannotResize || p.runsToCompletion
			return has.image != "" && stranded && slices.ContainsFunc(p.containers, func(k container) bool {
				return strings.HasPrefix(k.name, set.Name) && (strings.Contains(k.image, "broken") || strings.Contains(k.image, "missing"))
			})
		})
		if beyondRepair {
			c.remove(p)
		}
	}
}
