package podspec

import (
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

func TestParseQuantity(t *testing.T) {
	for text, want := range map[string]string{
		"500m": "500m", "\t64Mi\n": "64Mi", "1Ei": "1Ei", "1E": "1E", "12e6": "12e6", "1e-99": "1e-9",
		"": "", "lots": "", "1e-999999999": "", "1E999999999": "", "1e+1000": "", strings.Repeat("9", 65): "",
		"100e999": "100e999", "1000e999": "", strings.Repeat("9", 61) + ".5": "",
	} {
		got, err := ParseQuantity(text)
		if (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %s, %v; want %q", text, &got, err, want)
		}
	}
}

func TestDecodeNamesTheBadQuantity(t *testing.T) {
	const pod = "spec.template.spec."
	for spec, want := range map[string]string{
		`"containers":[{},{"resources":{"limits":{"cpu":Q}}}]`:                                              "containers[1].resources.limits.cpu",
		`"containers":[{"resources":{"limits":{"cpu":Q,"cpu":"1"}}}]`:                                       "containers[0].resources.limits.cpu",
		`"initContainers":[{"env":[{"valueFrom":{"resourceFieldRef":{"divisor":Q}}}]}]`:                     "initContainers[0].env[0].valueFrom.resourceFieldRef.divisor",
		`"ephemeralContainers":[{"resources":{"requests":{"cpu":Q}}}]`:                                      "ephemeralContainers[0].resources.requests.cpu",
		`"volumes":[{"emptyDir":{"sizeLimit":Q}}]`:                                                          "volumes[0].emptyDir.sizeLimit",
		`"volumes":[{"ephemeral":{"volumeClaimTemplate":{"spec":{"resources":{"limits":{"storage":Q}}}}}}]`: "volumes[0].ephemeral.volumeClaimTemplate.spec.resources.limits.storage",
		`"over\u0068ead":{"cpu":Q}`:                                                                         "overhead.cpu",
		`"nodeSelector":{"limits":"1e-999999999"},"unknown":{"limits":{"cpu":Q}}`:                           "",
		`"overhead":{"cpu":null,"memory":1e3}`:                                                              "",
	} {
		for _, quantity := range []string{`"1e-999999999"`, `1e999999999`, `"lots"`, `{}`} {
			doc := jsondoc.Raw(`{"spec":{"template":{"spec":{` + strings.Replace(spec, "Q", quantity, 1) + `}}}}`)
			err := Decode(doc.Value(), new(appsv1.StatefulSet))
			if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), pod+want+": must be a quantity") {
				t.Errorf("%s: got %v, want an error at %q", doc, err, want)
			}
		}
	}
}

func TestCheckQuantitiesFollowsUntaggedFields(t *testing.T) {
	type target struct{ Limits corev1.ResourceList }
	if CheckQuantities(jsondoc.Raw(`{"Limits":{"cpu":"1e-999999999"}}`).Value(), reflect.TypeFor[target]()) == nil {
		t.Error("the quantity was not checked")
	}
}
