package podspec

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

// The end-to-end tests hold the same file against an API server.
func TestValidateGatedFields(t *testing.T) {
	text, err := os.ReadFile("testdata/gated-rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var rules []struct{ Container, Refusal string }
	if err := yaml.Unmarshal(text, &rules); err != nil || len(rules) == 0 {
		t.Fatalf("%d rules: %v", len(rules), err)
	}
	for _, r := range rules {
		var pod corev1.PodSpec
		spec := `{volumes: [{name: v}, {name: c, configMap: {name: c}}], containers: [{name: a, image: i, ` + r.Container + `}]}`
		if err := yaml.UnmarshalStrict([]byte(spec), &pod); err != nil {
			t.Fatal(err)
		}
		errs := ValidateContainer(&pod.Containers[0], field.NewPath("c"), ContainerOptions{Volumes: pod.Volumes})
		if (len(errs) == 0) != (r.Refusal == "") || !strings.Contains(fmt.Sprint(errs), r.Refusal) {
			t.Errorf("%s: got %v, want %q", r.Container, errs, r.Refusal)
		}
	}
}
