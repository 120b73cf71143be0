package sidecar

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
)

// AllowListName is the name of the ConfigMap that holds the allow-list.
const AllowListName = allowListName

// addedBy marks the rules that AddRule writes. Both Graft and OpenKruise ignore the field.
const addedBy = "graft switch"

var (
	allowListPath = jsondoc.Path{"data", allowListKey}
	rulesPath     = jsondoc.Path{"rules"}
)

// KeysNotAllowed returns the pod annotations that the sets write and that the
// allow-list in configMap does not allow. configMap may be nil.
func KeysNotAllowed(configMap *jsondoc.Value, sets []*Set) []string {
	list := decodeAllowList(configMap)
	var keys []string
	for _, set := range sets {
		keys = append(keys, list.refusedKeys(set)...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (l *allowList) refusedKeys(set *Set) []string {
	var keys []string
	for _, patch := range set.Template().PatchPodMetadata {
		for key := range patch.Annotations {
			if !l.allows(set.Labels, key) {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

// AddRule adds a rule that allows exactly these keys to the allow-list in configMap.
func AddRule(configMap *jsondoc.Doc, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	list, err := jsondoc.Parse([]byte(cmp.Or(configMap.Get(allowListPath...).Str(), "{}")))
	if err != nil {
		return fmt.Errorf("%s in ConfigMap %s is not JSON: %w", allowListKey, AllowListName, err)
	}
	exprs := make([]string, len(keys))
	for i, key := range keys {
		exprs[i] = "^" + regexp.QuoteMeta(key) + "$"
	}
	doc := jsondoc.Edit(list)
	doc.Append(rulesPath, jsondoc.Encode(map[string]any{"addedBy": addedBy, "allowedAnnotationKeyExprs": exprs}))
	configMap.Set(allowListPath, jsondoc.String(string(doc.Raw())))
	return doc.Err()
}

// RemoveAddedRules undoes AddRule. OpenKruise's gate allows every key only while no rule applies.
func RemoveAddedRules(configMap *jsondoc.Doc) {
	list, _ := jsondoc.Parse(configMap.Get(allowListPath...).Text()) // a damaged list has no rules to remove
	doc := jsondoc.Edit(list)
	for i, rule := range slices.Backward(doc.Get(rulesPath...).Items()) {
		if rule.Has("addedBy", addedBy) {
			doc.Remove(rulesPath.Index(i))
		}
	}
	if doc.Changed() {
		configMap.Set(allowListPath, jsondoc.String(string(doc.Raw())))
	}
}
