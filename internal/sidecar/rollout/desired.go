package rollout

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/sidecar"
)

// desired is what a set asks of running pods. It is for one goroutine.
type desired struct {
	*sidecar.Set
	strategy
	template *sidecar.Template
	sidecars []sidecarSpec

	// findTemplate returns the recorded revision of the set that has a value in one
	// of its two hash annotations, or nil.
	findTemplate func(annotation, hash string) *sidecar.Template
	// Most pods share their revision and their resources, so these are worked out once.
	imagesByHash map[string]map[string]string
	differences  map[string]*difference
	resizes      map[resizeKey]*resize
}

// A sidecarSpec is a container of a set that keeps running.
type sidecarSpec struct {
	name, image string
	native      bool

	hot        bool
	twins      [2]string
	emptyImage string
}

// A strategy is a set's updateStrategy, compiled.
type strategy struct {
	notUpdate, paused         bool
	evicts                    bool // podUpdatePolicy is InPlaceIfPossible
	ignoresDisruptionBudgets  bool
	minReady                  time.Duration
	partition, maxUnavailable intstr.IntOrString
	weights                   []weight
	orderKeys                 []string
	scatter                   []scatterTerm
	// err says why the strategy cannot be followed. Only a set that was stored
	// without passing admission can have one.
	err error
}

func (s *strategy) rolling() bool { return !s.notUpdate && !s.paused && s.err == nil }

// desiredOf compiles a usable set.
func desiredOf(set *sidecar.Set, findTemplate func(annotation, hash string) *sidecar.Template) *desired {
	template := set.Template()
	d := &desired{
		Set: set, strategy: strategyOf(&set.Spec.UpdateStrategy), template: template, sidecars: sidecarsOf(template), findTemplate: findTemplate,
		imagesByHash: map[string]map[string]string{}, differences: map[string]*difference{}, resizes: map[resizeKey]*resize{},
	}
	if !d.notUpdate && d.err == nil {
		d.err = d.unusableImage()
	}
	return d
}

// absentSet stands for a set that is gone or unusable. It selects no pod, so its
// plan only closes the steps that it left open.
func absentSet(name string) *desired {
	set := &sidecar.Set{ObjectMeta: metav1.ObjectMeta{Name: name}, Err: errors.New("there is no such set")}
	return &desired{Set: set, strategy: strategy{notUpdate: true}, template: new(sidecar.Template)}
}

func sidecarsOf(t *sidecar.Template) (sidecars []sidecarSpec) {
	add := func(c *sidecar.Container, native bool) {
		first, second := sidecar.Twins(c.Name)
		sidecars = append(sidecars, sidecarSpec{c.Name, c.Image, native, c.Hot(), [2]string{first, second}, c.UpgradeStrategy.HotUpgradeEmptyImage})
	}
	for i := range t.InitContainers {
		if c := &t.InitContainers[i]; c.Native() {
			add(c, true)
		}
	}
	for i := range t.Containers {
		add(&t.Containers[i], false)
	}
	return sidecars
}

func (d *desired) unusableImage() error {
	for _, c := range d.sidecars {
		if c.hot && (c.emptyImage == "" || c.emptyImage == c.image) {
			return fmt.Errorf("upgradeStrategy.hotUpgradeEmptyImage of %q: give an image other than the sidecar's", c.name)
		}
	}
	return nil
}

func strategyOf(spec *sidecar.UpdateStrategy) strategy {
	s := strategy{
		notUpdate: spec.Type == sidecar.NotUpdate, paused: spec.Paused,
		partition: *spec.Partition, maxUnavailable: *spec.MaxUnavailable,
		evicts:                   spec.Type == sidecar.RollingUpdate && spec.PodUpdatePolicy == sidecar.InPlaceIfPossible,
		ignoresDisruptionBudgets: spec.IgnorePodDisruptionBudgets,
		minReady:                 time.Duration(spec.MinReadySeconds) * time.Second,
	}
	if s.notUpdate {
		return s
	}
	for _, term := range spec.ScatterStrategy {
		s.scatter = append(s.scatter, scatterTerm{term.Key, term.Value})
	}
	switch {
	case spec.Type != sidecar.RollingUpdate:
		s.err = fmt.Errorf("spec.updateStrategy.type: %q is neither RollingUpdate nor NotUpdate", spec.Type)
	case !isAmount(s.partition):
		s.err = fmt.Errorf("spec.updateStrategy.partition: %q is not a count or a percentage", s.partition.String())
	case !isAmount(s.maxUnavailable):
		s.err = fmt.Errorf("spec.updateStrategy.maxUnavailable: %q is not a count or a percentage", s.maxUnavailable.String())
	case !slices.Contains([]string{"", sidecar.InPlaceOnly, sidecar.InPlaceIfPossible}, spec.PodUpdatePolicy):
		s.err = fmt.Errorf("spec.updateStrategy.podUpdatePolicy: %q is neither InPlaceOnly nor InPlaceIfPossible", spec.PodUpdatePolicy)
	case s.minReady < 0:
		s.err = fmt.Errorf("spec.updateStrategy.minReadySeconds: %d is negative", spec.MinReadySeconds)
	case spec.PriorityStrategy != nil:
		s.err = s.compilePriority(spec.PriorityStrategy)
	}
	return s
}

func isAmount(amount intstr.IntOrString) bool {
	n, err := intstr.GetScaledValueFromIntOrPercent(&amount, 100, true)
	return err == nil && n >= 0
}

func (s *strategy) compilePriority(spec *sidecar.PriorityStrategy) error {
	for i, term := range spec.WeightPriority {
		selector, err := metav1.LabelSelectorAsSelector(&term.MatchSelector)
		if err != nil {
			return fmt.Errorf("spec.updateStrategy.priorityStrategy.weightPriority[%d].matchSelector: %w", i, err)
		}
		s.weights = append(s.weights, weight{int(term.Weight), selector})
	}
	for _, term := range spec.OrderPriority {
		s.orderKeys = append(s.orderKeys, term.OrderedKey)
	}
	return nil
}
