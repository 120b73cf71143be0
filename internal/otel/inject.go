package otel

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

// maxRecordBytes is the size of recordAnnotation with the longest names.
const maxRecordBytes = len(recordAnnotation) + 63 + len("/") + 253 + len("@") + 16

var (
	labelPath  = jsondoc.Path{"metadata", "labels", injectedLabel}
	recordPath = jsondoc.Path{"metadata", "annotations", recordAnnotation}
)

// Inject gives a new pod the collector that it asks for. It never refuses a pod, but
// warns if the pod goes without. Unless this is a dry run, the warnings become Events too.
func (f *Feature) Inject(ctx context.Context, namespace string, pod *jsondoc.Doc, dryRun bool) (warnings []string, _ error) {
	d, err := f.decide(ctx, namespace, pod.Root())
	if err == nil && f.mayBeBehind(d, pod.Root()) {
		// If the API server cannot be asked, the cached instance is still the best there is.
		bounded, cancel := kube.WithCacheTimeout(ctx)
		_ = f.instances.CatchUp(bounded, d.instance.Key())
		cancel()
		d, err = f.decide(ctx, namespace, pod.Root())
	}
	if err != nil {
		return nil, err
	}
	switch d.outcome {
	case notAsked, leftAlone:
	case removed:
		removeCollector(pod)
	case noInstance, leftOut:
		warnings = []string{"the pod gets no collector: " + d.reason}
	case injected:
		f.addCollector(ctx, namespace, pod, d)
		warnings = d.warnings
	}
	if !dryRun {
		f.recordWarnings(namespace, pod.Root(), d, warnings)
	}
	return warnings, nil
}

// mayBeBehind reports whether the leader restarted the pod's workload for a hash other
// than the one this replica knows. A workload is restarted only once for each hash, so
// a replica that lags must not give its new pods the earlier collector.
func (f *Feature) mayBeBehind(d decision, pod *jsondoc.Value) bool {
	if d.outcome != injected {
		return false
	}
	restartedFor := pod.Get("metadata", "annotations", restartAnnotation)
	return restartedFor.Present() && !restartedFor.Is(f.hashOf(d.instance))
}

func (f *Feature) addCollector(ctx context.Context, namespace string, pod *jsondoc.Doc, d decision) {
	in, attributes := d.instance, ""
	if d.collector.setsAttributes {
		attributes = f.attributesOf(ctx, namespace, pod.Root())
	}
	d.collector.addTo(pod, specPath, jsondoc.Indexed{Raw: d.collector.container(f.imageOf(in), attributes)})
	pod.Set(labelPath, jsondoc.String(labelValue(in.Key())))
	pod.Set(recordPath, jsondoc.String(in.Namespace+"/"+in.Name+"@"+f.hashOf(in)))
}

func removeCollector(pod *jsondoc.Doc) {
	for _, init := range []bool{false, true} {
		list := specPath.Key(podspec.ListName(init))
		if at := pod.Get(list...).IndexOf("name", containerName); at >= 0 {
			pod.Remove(list.Index(at))
		}
	}
	pod.Remove(labelPath)
	pod.Remove(recordPath)
}

// recordWarnings writes Events, because a warning reaches only the pod's creator, which is
// usually a controller. They are on the instance or, if there is none, on that controller.
func (f *Feature) recordWarnings(namespace string, pod *jsondoc.Value, d decision, warnings []string) {
	for _, warning := range warnings {
		if d.instance != nil {
			f.env.Events.Warning(d.instance.ObjectRef(Resource), "PodWarning", "In namespace "+namespace+": "+warning)
		} else if o := ownerFrom(kube.ControllerOf(pod)); o.name != "" {
			f.env.Events.Warning(o.objectRef(namespace), "CollectorNotInjected", warning)
		}
	}
}

// Missing returns the instance whose collector a new pod should have and lacks, or "".
func (f *Feature) Missing(ctx context.Context, namespace string, pod *jsondoc.Value) (string, error) {
	d, err := f.decide(ctx, namespace, pod)
	if d.outcome != injected {
		return "", err
	}
	return d.instance.Key().String(), nil
}

// Additions returns the containers and volumes that a new pod with these annotations would get.
func (f *Feature) Additions(ctx context.Context, namespace string, annotations map[string]string) ([]corev1.Container, []corev1.Volume, error) {
	in := f.chosenInstance(namespace, annotations[injectAnnotation])
	if in == nil || f.isExempt(namespace) {
		return nil, nil, nil
	}
	c, err := f.collectorOf(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	containers, volumes := c.decode(f.imageOf(in))
	return containers, volumes, nil
}

// A record says which collector Graft gave a pod. It is zero for any other pod.
type record struct{ instance, hash string }

func recordOf(pod *jsondoc.Value) record {
	instance, hash, _ := strings.Cut(fmt.Sprintf("%.400s", pod.Get("metadata", "annotations", recordAnnotation).Text()), "@")
	return record{instance, hash}
}
