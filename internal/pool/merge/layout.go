package merge

import (
	"maps"
	"slices"
	"strconv"

	"github.com/graft/graft/internal/jsondoc"
)

// A layout says how a part of a workload is merged: key by key, item by item,
// or whole if the layout is nil. A probe, a volume or a strategy is merged whole,
// because it holds alternatives and a mix of two would be invalid.
type layout struct {
	members map[string]*layout // an object, merged key by key
	key     string             // or a list, merged item by item on this field
	item    *layout
}

var (
	byKey  = &layout{}
	byName = &layout{key: "name"}

	metadata   = &layout{members: map[string]*layout{"labels": byKey, "annotations": byKey}}
	containers = &layout{key: "name", item: &layout{members: map[string]*layout{
		"env":             byName,
		"volumeMounts":    {key: "mountPath"},
		"securityContext": byKey,
		"resources":       {members: map[string]*layout{"limits": byKey, "requests": byKey}},
	}}}
	pod = &layout{members: map[string]*layout{
		"containers":       containers,
		"initContainers":   containers,
		"volumes":          byName,
		"imagePullSecrets": byName,
		"nodeSelector":     byKey,
		"securityContext":  byKey,
	}}
	workload = &layout{members: map[string]*layout{
		"metadata": metadata,
		"spec": {members: map[string]*layout{
			"template": {members: map[string]*layout{"metadata": metadata, "spec": pod}},
		}},
	}}
)

// splits reports whether v is merged part by part.
func (l *layout) splits(v *jsondoc.Value) bool {
	if l != nil && l.key != "" {
		return v.Kind() == jsondoc.KindArray
	}
	return l != nil && v.Kind() == jsondoc.KindObject
}

// merge makes the value at path hold want, which is absent for a value that is
// no longer rendered. It removes what Graft rendered before, and keeps what others added.
func (l *layout) merge(doc *jsondoc.Doc, path jsondoc.Path, want *jsondoc.Value, ours fields) {
	live := doc.Get(path...)
	switch {
	case !l.splits(live):
		mergeWhole(doc, path, want, ours)
		return
	case l.key != "":
		l.mergeList(doc, path, want, ours)
	default:
		l.mergeObject(doc, path, want, ours)
	}
	if live = doc.Get(path...); !want.Present() && len(live.Fields())+len(live.Items()) == 0 {
		doc.Remove(path)
	}
}

func (l *layout) mergeObject(doc *jsondoc.Doc, path jsondoc.Path, want *jsondoc.Value, ours fields) {
	wanted := maps.Collect(want.Members())
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		if wanted[key] == nil {
			l.members[key].merge(doc, path.Key(key), nil, ours[key])
		}
	}
	for key, member := range want.Members() {
		l.members[key].merge(doc, path.Key(key), member, ours[key])
	}
}

func mergeWhole(doc *jsondoc.Doc, path jsondoc.Path, want *jsondoc.Value, ours fields) {
	live := doc.Get(path...)
	switch {
	case !want.Present():
		if !isDefault(path, live) {
			doc.Remove(path)
		}
	case covers(live, want) && (ours == nil || maps.EqualFunc(ours, whole.fieldsOf(want), func(_, _ fields) bool { return true })):
		// Graft wrote no more than this last time, so others have added the rest.
	case !live.Present() || !Same(path, live, want):
		doc.Set(path, withoutNulls(want))
	}
}

var whole *layout

// mergeList keeps the items of others in their places, and puts Graft's in the rendered order.
func (l *layout) mergeList(doc *jsondoc.Doc, path jsondoc.Path, want *jsondoc.Value, ours fields) {
	liveKeys, wantKeys := itemKeys(doc.Get(path...), l.key), itemKeys(want, l.key)
	liveAt, wantAt := positions(liveKeys), positions(wantKeys)
	for i, key := range wantKeys {
		if at, ok := liveAt[key]; ok {
			l.item.merge(doc, path.Index(at), want.Items()[i], ours[key])
		}
	}
	live, next := doc.Get(path...).Items(), 0
	merged := []jsondoc.Raw{}
	// emit appends the next rendered item that exists already, with the new items before and after it.
	emit := func() {
		for placed := false; next < len(wantKeys); next++ {
			switch at, exists := liveAt[wantKeys[next]]; {
			case !exists:
				merged = append(merged, withoutNulls(want.Items()[next]))
			case placed:
				return
			default:
				merged, placed = append(merged, live[at].Raw()), true
			}
		}
	}
	if !slices.ContainsFunc(wantKeys, func(key string) bool { _, exists := liveAt[key]; return exists }) {
		emit()
	}
	for i, key := range liveKeys {
		if _, wanted := wantAt[key]; wanted {
			emit()
		} else if _, wasOurs := ours[key]; !wasOurs {
			merged = append(merged, live[i].Raw())
		}
	}
	doc.Set(path, jsondoc.Encode(merged))
}

// itemKeys names a list's items. A name that is repeated, as a variable's may be, is numbered.
func itemKeys(list *jsondoc.Value, field string) []string {
	keys, seen := make([]string, len(list.Items())), map[string]int{}
	for i, item := range list.Items() {
		name := item.Get(field).Str()
		if keys[i] = name; seen[name] > 0 {
			keys[i] += "=" + strconv.Itoa(seen[name])
		}
		seen[name]++
	}
	return keys
}

func positions(keys []string) map[string]int {
	at := make(map[string]int, len(keys))
	for i, key := range keys {
		at[key] = i
	}
	return at
}
