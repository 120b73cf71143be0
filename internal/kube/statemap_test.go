package kube

import "testing"

func TestStateBelongsToOneObject(t *testing.T) {
	var states StateMap[string, int]
	*states.For("web", "first") = 3
	if got := *states.For("web", "first"); got != 3 {
		t.Errorf("the same object has state %d, want 3", got)
	}
	if got := *states.For("web", "second"); got != 0 {
		t.Errorf("a new object of the same name has state %d, want 0", got)
	}
	states.Forget("web")
	if states.Get("web") != nil {
		t.Error("a forgotten object still has state")
	}
}
