package jsondoc

import "testing"

func TestEditsToAForkLeaveTheOriginal(t *testing.T) {
	const text = `{"opened":[{"a":1}],"closed":[2],"map":{"b":3}}`
	original, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	original.Get("opened").Items()
	original.Get("map").Fields()
	fork := Edit(original.Fork())
	for _, list := range []string{"opened", "closed", "new"} {
		fork.Append(Path{list}, Raw("0"))
	}
	fork.Set(Path{"map", "b"}, Raw("4"))
	if got, want := string(fork.Raw()), `{"opened":[{"a":1},0],"closed":[2,0],"map":{"b":4},"new":[0]}`; got != want {
		t.Errorf("the fork is %s, want %s", got, want)
	}
	if !Equal(original, Raw(text).Value()) || len(original.Get("opened").Items()) != 1 || original.Get("map", "b").Int() != 3 || original.Get("new") != nil {
		t.Errorf("the original has changed to %s", original.Raw())
	}
}
