package feature

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
)

func TestAnyGuards(t *testing.T) {
	pod := jsondoc.Raw(`{"metadata":{"labels":{"app":"db"},"annotations":{"injected":"log,proxy"},
		"ownerReferences":[{"apiVersion":"apps/v1","kind":"StatefulSet","name":"db","controller":true}]}}`).Value()
	for name, c := range map[string]struct {
		rule PodRule
		want bool
	}{
		"any pod":           {PodRule{Annotation: "other", Item: "log"}, true},
		"an item it lacks":  {PodRule{Annotation: "injected", Item: "prox"}, true},
		"an item it has":    {PodRule{Annotation: "injected", Item: "proxy"}, false},
		"any item":          {PodRule{Annotation: "injected"}, false},
		"its namespace":     {PodRule{Namespaces: []string{"a", "shop"}}, true},
		"another namespace": {PodRule{Namespaces: []string{"a"}}, false},
		"its label":         {PodRule{Selector: labels.Set{"app": "db"}.AsSelector()}, true},
		"another label":     {PodRule{Selector: labels.Set{"app": "web"}.AsSelector()}, false},
		"its owner":         {PodRule{OwnerGroup: "apps", OwnerKind: "StatefulSet", OwnerName: "db"}, true},
		"another owner":     {PodRule{OwnerGroup: "apps", OwnerKind: "StatefulSet", OwnerName: "web"}, false},
		"another API group": {PodRule{OwnerGroup: "apps.kruise.io", OwnerKind: "StatefulSet", OwnerName: "db"}, false},
	} {
		if got := AnyGuards([]PodRule{c.rule}, "shop", pod); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
