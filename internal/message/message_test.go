package message

import "testing"

func TestMessages(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, c := range [][2]string{
		{List(nil, ", ", 2), ""},
		{List(abc, ", ", 3), "a, b, c"},
		{List(abc, "; ", 2), "a; b and 1 more"},
		{Count(0, "pod is", "pods are"), "0 pods are"},
		{Count(1, "pod is", "pods are"), "1 pod is"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
