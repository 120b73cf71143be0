package rollout

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/sidecar"
)

// A desired is what a set asks of running pods.
type desired struct {
	*sidecar.Set
	strategy
	sidecars []sidecarSpec
}

// A sidecarSpec is a container of a set that keeps running.
type sidecarSpec struct {
	name, image string
	native      bool
	hot         bool
	emptyImage  string
}

// A strategy is a set's updateStrategy, compiled.
type strategy struct {
	notUpdate, paused         bool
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
func desiredOf(set *sidecar.Set) *desired {
	d := &desired{Set: set, strategy: strategyOf(&set.Spec.UpdateStrategy)}
	add := func(c *sidecar.Container, native bool) {
		d.sidecars = append(d.sidecars, sidecarSpec{c.Name, c.Image, native, c.Hot(), c.UpgradeStrategy.HotUpgradeEmptyImage})
	}
	for i := range set.Spec.InitContainers {
		if c := &set.Spec.InitContainers[i]; c.Native() {
			add(c, true)
		}
	}
	for i := range set.Spec.Containers {
		add(&set.Spec.Containers[i], false)
	}
	if !d.notUpdate && d.err == nil {
		d.err = d.unusableImage()
	}
	return d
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
