package sidecar

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/labels"
)

// Additions returns what a node must be able to pull for the sidecars of a new
// pod with these labels: their names and images, and the sets' image volumes and
// pull secrets. Where a pod could draw either of two revisions, it holds both.
func (c *Cache) Additions(ctx context.Context, namespace string, podLabels map[string]string) (corev1.PodSpec, error) {
	var spec corev1.PodSpec
	sets, err := c.Applying(ctx, namespace, podLabels)
	if err != nil {
		return spec, err
	}
	var revisions []*compiledRevision
	for _, s := range sets {
		choices := c.choicesOf(ctx, s)
		chance, _ := s.pinChance(s.SelectsForUpdate(labels.Set(podLabels)).OK)
		if chance > 0 && choices.lost != nil {
			return spec, choices.lost
		} else if chance > 0 {
			revisions = append(revisions, choices.pinned)
		}
		if chance < 100 {
			revisions = append(revisions, choices.latest)
		}
	}
	for _, revision := range revisions {
		for _, sc := range revision.sidecars {
			image := sc.Raw.Value().Get("image").Str()
			if !slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return c.Image == image }) {
				spec.Containers = append(spec.Containers, corev1.Container{Name: sc.name, Image: image})
			}
		}
		for _, volume := range revision.volumes {
			if reference := volume.raw.Value().Get("image", "reference"); reference.Present() {
				source := corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: reference.Str()}}
				spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume.name, VolumeSource: source})
			}
		}
		for _, secret := range revision.pullSecrets {
			spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret.name})
		}
	}
	return spec, nil
}
