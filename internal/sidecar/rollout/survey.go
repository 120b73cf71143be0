package rollout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

const (
	// maxSurveyBytes bounds what a survey keeps of pods, as if they shared nothing.
	maxSurveyBytes = 24 << 20
	// Past maxSurveyNamespaces, one list across all namespaces replaces one for each.
	maxSurveyNamespaces = 8
	maxSurveyNodes      = 16
)

var (
	errTooManyPods  = errors.New("there are too many")
	errTooManyNodes = errors.New("too many nodes have pods that are not ready")
)

// A survey reads from the API server what the plan of one set needs, on a
// replica that does not follow pods.
type survey struct {
	// Feature has the survey's own podCache.
	Feature
	set     *sidecar.Set
	inScope func(namespace string) bool

	kept int // bytes
	// askedNodes holds the nodes that were looked up, whether or not they exist.
	askedNodes map[string]bool
	// counted is set once the survey has every pod that the set selects.
	counted bool
}

func (f *Feature) newSurvey(set *sidecar.Set) *survey {
	s := &survey{Feature: *f, set: set, inScope: f.scopeOf(set), askedNodes: map[string]bool{}}
	s.podCache = newPodCache(f.env.Stores.NewStoreGroup(), s.decode)
	return s
}

// read fills the stores. After an error they hold what had been read until then.
func (s *survey) read(ctx context.Context) error {
	var errs []error
	// The pods come first, and say which nodes and PodDisruptionBudgets matter.
	_ = s.stores.Fill(func(query kube.Query, each func(*jsondoc.Value)) error {
		switch query.Resource {
		case kube.Pods:
			errs = append(errs, s.listPods(ctx, each))
		case kube.Nodes:
			errs = append(errs, s.listNodes(ctx, each))
		default:
			errs = append(errs, s.listIn(ctx, s.namespacesOfPods(), query, each))
		}
		return nil
	})
	return cmp.Or(errs...)
}

func (s *survey) listPods(ctx context.Context, each func(*jsondoc.Value)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	namespaces := []string{metav1.NamespaceAll}
	if s.set.Spec.NamespaceScope() != nil {
		namespaces = nil
		for key, namespace := range s.sidecar.Namespaces.All() {
			if s.set.SelectsNamespace(namespace.Labels).OK {
				namespaces = append(namespaces, key.Name)
			}
		}
	}
	selector := labels.NewSelector().Add(s.set.PodRequirements()...)
	query := kube.Query{Resource: kube.Pods, LabelSelector: selector.String(), FieldSelector: kube.UnfinishedPods}
	err := s.listIn(ctx, namespaces, query, func(obj *jsondoc.Value) {
		if s.kept > maxSurveyBytes {
			cancel()
			return
		}
		each(obj)
	})
	if s.kept > maxSurveyBytes {
		return errTooManyPods
	}
	s.counted = err == nil
	return err
}

func (s *survey) decode(key kube.Key, obj *jsondoc.Value) *pod {
	if !s.inScope(key.Namespace) {
		return nil
	}
	p := decodePod(key, obj)
	if p != nil {
		s.kept += podOverhead + min(len(obj.Get("metadata", "labels").Raw()), maxLabelBytes) + p.size()
	}
	return p
}

// listNodes looks up the nodes of some pods, because all nodes can be 100 MB of JSON.
// Kubernetes marks the pods of a node that is not ready as not ready, so their nodes go first.
func (s *survey) listNodes(ctx context.Context, each func(*jsondoc.Value)) error {
	var suspect, others []string
	for _, p := range s.pods.All() {
		switch {
		case p.node() == "":
		case p.readyCondition:
			others = append(others, p.node())
		default:
			suspect = append(suspect, p.node())
		}
	}
	slices.Sort(suspect)
	slices.Sort(others)
	for _, name := range slices.Concat(suspect, others) {
		if s.askedNodes[name] || len(s.askedNodes) == maxSurveyNodes {
			continue
		}
		byName := kube.Query{Resource: kube.Nodes, FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
		if _, err := s.env.Client.List(ctx, byName, each); err != nil {
			return err
		}
		s.askedNodes[name] = true
	}
	if len(slices.Compact(suspect)) > maxSurveyNodes {
		return errTooManyNodes
	}
	return nil
}

func (s *survey) namespacesOfPods() []string {
	namespaces := map[string]bool{}
	for key := range s.pods.All() {
		namespaces[key.Namespace] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}

// listIn lists the objects of some namespaces, and perhaps of others.
func (s *survey) listIn(ctx context.Context, namespaces []string, query kube.Query, each func(*jsondoc.Value)) error {
	if len(namespaces) > maxSurveyNamespaces {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		query.Namespace = namespace
		if _, err := s.env.Client.List(ctx, query, each); err != nil {
			return err
		}
	}
	return nil
}

// plan is Feature.preview. It takes a node that was not looked up to be ready.
func (s *survey) plan(d *desired) *plan {
	seen := s.previewSnapshot(d)
	seen.nodeReady = func(name string) bool {
		ready, _ := s.nodeReady.Get(kube.Key{Name: name})
		return ready || !s.askedNodes[name]
	}
	return d.plan(seen)
}
