package podspec

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
)

func TestInert(t *testing.T) {
	var made corev1.Container
	MakeInert(&made)
	inert := string(jsondoc.Encode(made))
	const noPath = "{name: PATH, value: /dev/null}"
	for spec, want := range map[string]bool{
		"containers: [" + inert + ", " + inert + "]":                              true,
		"containers: [" + inert + "], volumes: [{image: {reference: data}}]":      true,
		"containers: [{command: ['true'], env: [" + noPath + ", {name: OTHER}]}]": true,

		"containers: []":                                         false,
		"containers: [" + inert + ", {}]":                        false,
		"containers: [{command: ['true']}]":                      false,
		"containers: [{command: [/app], env: [" + noPath + "]}]": false,
		"containers: [{command: ['true'], env: [" + noPath + ", {name: PATH, value: /bin}]}]": false,
		"containers: [" + inert + "], initContainers: [{}]":                                   false,
		"containers: [" + inert + "], volumes: [{emptyDir: {}}]":                              false,
		"containers: [" + inert + "], os: {name: windows}":                                    false,
	} {
		pod, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := Inert(jsondoc.Raw(pod).Value()); got != want {
			t.Errorf("{%s}: got %v", spec, got)
		}
	}
}
