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
