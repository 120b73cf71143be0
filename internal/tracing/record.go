package tracing

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A record lists what injection added to a workload, so that removal takes
// back that and nothing else. It is stored in the annotation recordKey, and
// every later release must read it.
type record struct {
	// Instance is the namespace/name of the Jaeger resource.
	Instance string `json:"instance"`
	// GenerateName is set if the workload had no name when it was injected.
	GenerateName string `json:"generateName,omitempty"`
	// Env holds the added values by container and variable.
	Env         map[string]map[string]string `json:"env,omitempty"`
	Volumes     []corev1.Volume              `json:"volumes,omitempty"`
	PullSecrets []string                     `json:"imagePullSecrets,omitempty"`
	Annotations []string                     `json:"annotations,omitempty"`
}

func parseRecord(text string) (record, bool) {
	var r record
	value, err := jsondoc.Parse([]byte(text))
	if err != nil || podspec.Decode(value, &r) != nil || r.Instance == "" {
		return record{}, false
	}
	return r, true
}

func (r record) String() string {
	encoded, _ := json.Marshal(r) // strings and API types always encode
	return string(encoded)
}

func (r *record) addVar(container, name, value string) {
	if r.Env == nil {
		r.Env = map[string]map[string]string{}
	}
	if r.Env[container] == nil {
		r.Env[container] = map[string]string{}
	}
	r.Env[container][name] = value
}

// hasVolume reports whether v is a volume that was added and has not been changed.
func (r record) hasVolume(v corev1.Volume) bool {
	added := findVolume(r.Volumes, v.Name)
	return added != nil && sameVolume(*added, v)
}
