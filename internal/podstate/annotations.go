package podstate

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	// maxAnnotationsSize is for all of an object's records together. With it they fit in etcd's 1.5 MiB.
	maxAnnotationsSize = 1 << 20
	// maxPodReadsPerSync keeps one large workload from holding a worker.
	maxPodReadsPerSync = 100
)

var digestSeed = maphash.MakeSeed()

// A podRead is the result of reading one pod's annotations. The cache keeps only
// their digest, so the controller reads a pod again when that, the spec or the
// pod's record has changed.
type podRead struct {
	inputs readInputs
	size   int  // of the listed annotations
	fits   bool // whether they were recorded
}

type readInputs struct {
	podDigest, recordDigest uint64
	generation              int64
}

func inputsOf(s *state, p *pod, r record) readInputs {
	in := readInputs{podDigest: p.annotationsDigest, generation: s.generation}
	if len(r.Annotations) > 0 {
		in.recordDigest = maphash.Bytes(digestSeed, jsondoc.Encode(r.Annotations))
	}
	return in
}

// recordAnnotations brings the annotations in records up to date for these Ready
// pods. It returns the names of the pods whose annotations do not fit.
func (c *controller) recordAnnotations(ctx context.Context, s *state, pods []*pod, records map[string]record) (leftOut []string, _ error) {
	keys := s.spec.annotationKeys()
	if len(keys) == 0 {
		return nil, nil
	}
	room := maxAnnotationsSize
	for _, r := range records {
		room -= sizeOf(r.Annotations)
	}
	reads := c.podReads.For(s.Key(), s.UID)
	earlier := *reads
	*reads = make(map[string]podRead, len(pods))
	slices.SortFunc(pods, func(a, b *pod) int { return strings.Compare(a.name, b.name) })
	requests, changed := 0, false
	for _, p := range pods {
		r := records[p.name]
		available := sizeOf(r.Annotations) + max(room, 0)
		read, known := earlier[p.name]
		if !known || read.inputs != inputsOf(s, p, r) || !read.fits && read.size <= available {
			if requests == maxPodReadsPerSync {
				// Writing a change queues the workload again, and waits first if the write is refused.
				if !changed {
					c.queue.Add(s.target())
				}
				continue
			}
			requests++
			live, annotations, err := c.readPod(ctx, p, keys)
			if err != nil {
				return leftOut, err
			} else if live == nil {
				continue
			}
			read = podRead{size: sizeOf(annotations), fits: sizeOf(annotations) <= available}
			if read.fits {
				room -= read.size - sizeOf(r.Annotations)
				changed = changed || !maps.Equal(r.Annotations, annotations)
				r.Annotations = annotations
				records[p.name] = r
			}
			read.inputs = inputsOf(s, live, r)
		}
		(*reads)[p.name] = read
		if !read.fits {
			leftOut = append(leftOut, p.name)
		}
	}
	return leftOut, nil
}

// readPod returns a pod's values of the keys. The pod is nil if it is no longer a Ready pod of its workload.
func (c *controller) readPod(ctx context.Context, p *pod, keys []string) (*pod, map[string]string, error) {
	key := kube.Key{Namespace: p.owner.Value().namespace, Name: p.name}
	obj, err := c.env.Client.Get(ctx, kube.Pods.At(key))
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("read the annotations of pod %s: %w", key, err)
	}
	live, ok := decodePod(key, obj)
	if !ok || !live.ready || live.owner != p.owner {
		return nil, nil, nil
	}
	return live, pick(keys, func(key string) (string, bool) {
		value := obj.Get("metadata", "annotations", key)
		return value.Str(), value.Present()
	}), nil
}

func sizeOf(annotations map[string]string) (size int) {
	for key, value := range annotations {
		size += len(key) + len(value)
	}
	return size
}
