package rollout

import "testing"

func TestAnnotationsOfRunningPods(t *testing.T) {
	const absent = "absent"
	for _, tc := range []struct{ policy, value, has, refreshed, upgraded string }{
		{"Overwrite", "new", "old", "new", "new"},
		{"Overwrite", "", absent, "", ""},
		{"Retain", "new", "old", "old", "old"},
		{"Retain", "new", absent, absent, "new"},
		{"MergePatchJson", `{"b":2,"c":null}`, `{"a":1,"c":3}`, `{"a":1,"b":2}`, `{"a":1,"b":2}`},
		{"MergePatchJson", `{"b":2}`, `{ "b": 2, "a": 1 }`, `{ "b": 2, "a": 1 }`, `{ "b": 2, "a": 1 }`},
		{"MergePatchJson", `{"c":null}`, `{"c":null}`, `{"c":null}`, `{"c":null}`},
		{"MergePatchJson", `{"b":2}`, "", `{"b":2}`, `{"b":2}`},
		{"MergePatchJson", `{"b":2}`, "oops", "oops", "oops"},
	} {
		set := desiredFor(cold("proxy:2") + ", patchPodMetadata: [{patchPolicy: " + tc.policy + ", annotations: {k: '" + tc.value + "'}}]")
		for image, want := range map[string]string{"proxy:2": tc.refreshed, "proxy:1": tc.upgraded} {
			p := runningPod("a", desiredFor(cold(image)))
			if tc.has != absent {
				p.Annotations["k"] = tc.has
			}
			carryOut(planFor(set, p), p)
			got, present := p.Annotations["k"]
			if !present {
				got = absent
			}
			if got != want {
				t.Errorf("%+v, from %s: got %q", tc, image, got)
			}
			if image == "proxy:2" && len(planFor(set, p).writes) > 0 {
				t.Errorf("%+v: written again", tc)
			}
			if reported := set.unmergeable(p.decode()) == "k"; reported != (got == "oops") {
				t.Errorf("%+v: reported as unmergeable: %v", tc, reported)
			}
		}
	}
}
