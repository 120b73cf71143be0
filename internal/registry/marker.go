package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const markerLabel = "graft.dev/feature"

// A marker says that a feature's manifest has been applied.
type marker struct {
	name, feature string
	data          map[string]string
}

func newMarkerStore(core feature.Env) *kube.Store[*marker] {
	query := kube.Query{Resource: kube.ConfigMaps, Namespace: core.Namespace, LabelSelector: markerLabel}
	return kube.NewStore(core.Stores, query, func(key kube.Key, obj *jsondoc.Value) (*marker, bool) {
		return &marker{
			name:    key.Name,
			feature: obj.Get("metadata", "labels", markerLabel).Str(),
			data:    obj.Get("data").StringMap(),
		}, true
	})
}

// settingsOf merges the data of a feature's markers, or returns nil if it has
// none. Only a variant's marker has the key "variant", so a variant wins over
// the plain installation.
func (r *Registry) settingsOf(name string) map[string]string {
	markers := slices.DeleteFunc(r.markers.List(), func(m *marker) bool { return m.feature != name })
	if len(markers) == 0 {
		return nil
	}
	slices.SortFunc(markers, func(a, b *marker) int { return strings.Compare(a.name, b.name) })
	settings := map[string]string{}
	for _, m := range markers {
		maps.Copy(settings, m.data)
	}
	return settings
}
