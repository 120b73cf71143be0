package tracing

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/tenancy"
)

// A record lists what injection added to a workload, so that removal takes
// back that and nothing else. It is stored in the annotation recordKey, and
// every later release must read it.
type record struct {
	// Instance is the namespace/name of the Jaeger resource.
	Instance string `json:"instance"`
	// Image is the one that Graft asked for. Another webhook may have rewritten the
	// container's. The first release did not record it.
	Image string `json:"image,omitempty"`
	// Restored is set from when a workload is created with this record until its
	// instance exists. An earlier deletion of that instance does not remove the sidecar.
	Restored bool `json:"restored,omitempty"`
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

// isInstanceKey checks a namespace/name from a record, which a user may have edited.
// A damaged one must not reach a label or a request's path.
func isInstanceKey(key string) bool {
	namespace, name, _ := strings.Cut(key, "/")
	return len(validation.IsDNS1123Label(namespace)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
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
	return added != nil && podspec.SameVolume(*added, v)
}

// A lostInstance is stored in the annotation lostKey when Graft removes a sidecar
// that the workload still asks for. Without it the workload would look new, and
// could be given another namespace's instance.
type lostInstance struct {
	// Instance is the namespace/name that the sidecar reported to.
	Instance string `json:"instance"`
	// Name is the name that the annotations asked for then. It is empty for "true".
	Name string `json:"name,omitempty"`
}

func parseLostInstance(text string) (lost lostInstance) {
	if text == "" || json.Unmarshal([]byte(text), &lost) != nil {
		return lostInstance{}
	}
	return lostInstance{shortCopy(lost.Instance), shortCopy(lost.Name)}
}

// holdsFor reports whether the annotations still ask for the same. If not, a person has chosen anew.
func (l lostInstance) holdsFor(want tenancy.Choice) bool {
	return isInstanceKey(l.Instance) && l.Name == want.Name
}
