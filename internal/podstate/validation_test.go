package podstate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

func TestValidate(t *testing.T) {
	with := func(spec string) string { return stateYAML("s", "", spec, "") }
	prefers := func(entries ...string) string {
		return with("preferredPersistentTopology: [" + strings.Join(entries, ",") + "]")
	}
	entry := func(weight int, keys string) string {
		return fmt.Sprintf("{weight: %d, preference: {keys: [%s]}}", weight, keys)
	}
	good := with(needsZone)
	edited := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	unlisted, loser := edited("StatefulSet", "Unlisted"), edited("name: db", "name: cache")
	winner := strings.Replace(loser, "name: s,", "name: first,", 1)
	rezoned := func(object string) string { return strings.Replace(object, "[zone]", "[rack]", 1) }
	misspelt := with(needsZone + ", persistentPodStateRetentionPolicy: Never")
	for _, tc := range []struct{ name, old, object, want string }{
		{"good", "", good, ""},
		{"a Kruise StatefulSet", "", edited("apps/v1", group+"/v1alpha1"), ""},
		{"a listed kind", "", edited("apps/v1, kind: StatefulSet", "example.com/v2, kind: Herd"), ""},
		{"another kind", "", edited("StatefulSet", "Deployment"), "spec.targetRef.kind"},
		{"no group", "", edited("apps/v1", "apps"), "spec.targetRef.kind"},
		{"a malformed version", "", edited("apps/v1", "apps/v1/x"), "spec.targetRef.apiVersion"},
		{"no name", "", edited("name: db", "name: ''"), "spec.targetRef.name"},
		{"a name that no workload can have", "", edited("name: db", "name: "+strings.Repeat("x", 254)), "spec.targetRef.name"},
		{"taken", "", edited("name: db", "name: cache"), `spec.targetRef: Forbidden: PersistentPodState "rival"`},
		{"no topology", "", prefers(), "topology"},
		{"no key", "", with("requiredPersistentTopology: {}"), "spec.requiredPersistentTopology.keys: Required"},
		{"in the version's spelling", "", strings.Replace(prefers(entry(1, "")), "v1beta1", "v1alpha1", 1), "[0].preference.nodeTopologyKeys: Required"},
		{"a malformed key", "", prefers(entry(1, "zone, ' b'")), "[0].preference.keys[1]"},
		{"a malformed annotation", "", with(needsZone + ", persistentPodAnnotations: [{key: ''}]"), "spec.persistentPodAnnotations[0].key"},
		{"too heavy", "", prefers(entry(100, "a"), entry(101, "a")), "[1].weight"},
		{"negative", "", prefers(entry(-1, "a")), "[0].weight"},
		{"a misspelt policy", "", misspelt, "spec.persistentPodStateRetentionPolicy"},
		{"a wrong type", "", with("preferredPersistentTopology: 3"), "preferredPersistentTopology"},
		{"a new target version", good, edited("apps/v1", "apps/v2"), "spec.targetRef"},
		{"the topology is removed", good, with(""), "topology"},
		{"the keys are emptied", good, edited("[zone]", "[]"), "keys: Required"},
		{"a stored policy stays", misspelt, misspelt, ""},
		{"a stored weight stays", prefers(entry(200, "a")), prefers(entry(200, "b")), ""},
		{"a stored entry moves", prefers(entry(1, "a"), entry(200, "")), prefers(entry(200, "")), ""},
		{"a stored key stays", prefers(entry(1, "' b'")), prefers(entry(1, "a, ' b'")), ""},
		{"a stored weight gets no worse", prefers(entry(200, "a")), prefers(entry(300, "a")), "[0].weight"},
		{"a stored kind stays", unlisted, unlisted, ""},
		{"an edit for a kind that is no longer listed", unlisted, rezoned(unlisted), "spec.targetRef.kind"},
		{"an edit of the loser of a race", loser, rezoned(loser), `spec.targetRef: Forbidden: PersistentPodState "rival"`},
		{"the loser gains a spelling", loser, strings.Replace(loser, "[zone]", "[zone], nodeTopologyKeys: [zone]", 1), ""},
		{"an edit of the winner", winner, rezoned(winner), ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := filled(t, strings.Replace(stateYAML("rival", "", needsZone, ""), "name: db", "name: cache", 1),
				configYAML(`{"workloads":[{"group":"example.com","version":"v1","kind":"Herd"}]}`), configYAML("{bad"))
			_, errs := f.Validate(t.Context(), "shop", parse(t, tc.object), parse(t, tc.old))
			if err := errs.ToAggregate(); (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestSyncSpellings(t *testing.T) {
	const same = "keys: [a], nodeTopologyKeys: [a]"
	for _, tc := range []struct{ version, old, now, want string }{
		{"v1alpha1", "", "nodeTopologyKeys: [a]", "[a]"},
		{"v1alpha1", "", "keys: [a]", "[a]"},
		{"v1alpha1", "", "keys: [a], nodeTopologyKeys: [b]", "[b]"},
		{"v1beta1", "", "keys: [a], nodeTopologyKeys: [b]", "[a]"},
		{"v1beta1", same, "keys: [a], nodeTopologyKeys: [b]", "[b]"},
		{"v1alpha1", same, "keys: [b], nodeTopologyKeys: [a]", "[b]"},
		{"v1alpha1", same, "keys: [b], nodeTopologyKeys: [c]", "[c]"},
		{"v1beta1", same, "nodeTopologyKeys: [a]", "[a]"},
		{"v1beta1", same, "keys: [], nodeTopologyKeys: [a]", "[]"},
		{"v1beta1", "keys: [a]", "keys: [a], nodeTopologyKeys: [b]", "[b]"},
	} {
		object := func(keys string) string {
			return fmt.Sprintf(`{apiVersion: %s/%s, spec: {%s: {%[5]s}, %[4]s: [{preference: {%[5]s}}]}}`, group, tc.version, requiredField, preferredField, keys)
		}
		doc := jsondoc.Edit(parse(t, object(tc.now)))
		SyncSpellings(doc, parse(t, object(tc.old)))
		wantJSON(t, doc.Raw(), object("keys: "+tc.want+", nodeTopologyKeys: "+tc.want))
	}
}

func FuzzAllowList(f *testing.F) {
	for _, text := range []string{"", "null", "{", `{"workloads":[{"group":"a.b","version":"v1","kind":"C"}]}`, `{"workloads":[{"group":"..","version":"v1","kind":"C"}]}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		kinds, err := parseAllowList(text)
		if err != nil {
			return
		}
		if !slices.Equal(kinds[:len(builtInKinds)], builtInKinds) {
			t.Errorf("%q displaces a built-in kind", text)
		}
		for i, kind := range kinds {
			if supports(kinds[:i], kind.GroupKind()) || strings.ContainsAny(kind.Group+kind.Version, "/?") || strings.Contains(kind.Group, "..") {
				t.Errorf("%q lists %v", text, kind)
			}
		}
	})
}
