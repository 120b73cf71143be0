package sidecar

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// The defaults of a Template feed its hashes and its revision's name. They are
// exactly OpenKruise's, which are fewer than a pod's: adding one here would
// leave every running pod not upgradable.

func (s *Settings) defaultStrategy() {
	podspec.Fill(&s.RevisionHistoryLimit, new(int32(10)))
	podspec.Fill(&s.UpdateStrategy.Type, RollingUpdate)
	podspec.Fill(&s.UpdateStrategy.Partition, new(intstr.FromInt32(0)))
	podspec.Fill(&s.UpdateStrategy.MaxUnavailable, new(intstr.FromInt32(1)))
}

func (t *Template) setDefaults() {
	for i := range t.Containers {
		t.Containers[i].setDefaults(beforeApp)
	}
	for i := range t.InitContainers {
		t.InitContainers[i].setDefaults(afterApp)
	}
	for i := range t.Volumes {
		if !t.hasUnknownSource(i) {
			podspec.DefaultVolume(&t.Volumes[i].VolumeSource)
		}
	}
	for i := range t.PatchPodMetadata {
		podspec.Fill(&t.PatchPodMetadata[i].PatchPolicy, Retain)
	}
}

func (c *Container) setDefaults(position string) {
	podspec.Fill(&c.PodInjectPolicy, position)
	podspec.Fill(&c.UpgradeStrategy.UpgradeType, ColdUpgrade)
	podspec.Fill(&c.ShareVolumePolicy.Type, shareDisabled)
	for _, transfer := range c.TransferEnv {
		podspec.DefaultEnvSource(transfer.SourceContainerNameFrom)
	}
	if c.ResourcesPolicy != nil {
		podspec.Fill(&c.ResourcesPolicy.TargetContainersNameRegex, ".*")
	}
	podspec.DefaultContainer(&c.Container)
}

// Default writes a set's defaults and its hashes. It returns errors only for a
// set that cannot be decoded, and then changes nothing.
func Default(set *jsondoc.Doc) field.ErrorList {
	var spec Spec
	if _, errs := decodeSpec(set.Get("spec"), &spec); len(errs) > 0 {
		return errs
	}
	spec.setDefaults()
	spec.defaultStrategy()
	overlay(set, jsondoc.Path{"spec"}, jsondoc.Encode(spec).Value())

	hash, imageless := spec.hashes()
	set.Set(jsondoc.Path{"metadata", "annotations", HashAnnotation}, jsondoc.String(hash))
	set.Set(jsondoc.Path{"metadata", "annotations", ImagelessHashAnnotation}, jsondoc.String(imageless))
	return nil
}

// overlay writes the defaulted value over the one at path, field by field, so that
// fields which our types do not know stay in the document.
func overlay(doc *jsondoc.Doc, path jsondoc.Path, defaulted *jsondoc.Value) {
	switch kind := defaulted.Kind(); {
	case !defaulted.Present():
	case kind == jsondoc.KindObject && doc.Get(path...).Present():
		for key, member := range defaulted.Members() {
			overlay(doc, path.Key(key), member)
		}
	case kind == jsondoc.KindArray && doc.Get(path...).Present():
		for i, item := range defaulted.Items() {
			overlay(doc, path.Key(strconv.Itoa(i)), item)
		}
	default:
		doc.Set(path, defaulted.Raw())
	}
}
