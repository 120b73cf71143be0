package podspec

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestPullPolicy(t *testing.T) {
	for image, always := range map[string]bool{
		"a": true, "a:latest": true, "host:5000/a": true, "a:latest@sha256:00": true,
		"a:1": false, "host:5000/a:1": false, "a@sha256:00": false, "a:latest-1": false, "a:": false,
	} {
		if got := PullPolicy(image); (got == corev1.PullAlways) != always {
			t.Errorf("%s: got %s", image, got)
		}
	}
}

func TestEscapes(t *testing.T) {
	for file, want := range map[string]bool{
		"/a": true, "..": true, "a/../b": true, "a/..": true,
		"": false, "a/b": false, "..a": false, "a../b": false,
	} {
		if got := escapes(file); got != want {
			t.Errorf("%q: got %v", file, got)
		}
	}
}

// Image volumes are not in pod-rules.yaml, because Kubernetes 1.34 drops them by default.
func TestValidateImageVolume(t *testing.T) {
	for want, source := range map[int]corev1.ImageVolumeSource{0: {Reference: "i"}, 1: {}, 2: {PullPolicy: "Sometimes"}} {
		volumes := []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Image: &source}}}
		if errs := ValidateVolumes(volumes, nil); len(errs) != want {
			t.Errorf("%+v: got %v, want %d errors", source, errs, want)
		}
	}
}
