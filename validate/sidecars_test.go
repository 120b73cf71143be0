package validate

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// sidecarSetJSON returns a set that selects pods labelled app=web and has one container.
func sidecarSetJSON(name, container string) *jsondoc.Value {
	return jsondoc.Raw(`{"apiVersion":"apps.kruise.io/v1beta1","kind":"SidecarSet","metadata":{"name":"` + name + `"},
		"spec":{"selector":{"matchLabels":{"app":"web"}},"containers":[` + container + `]}}`).Value()
}

func sidecarFeature(t *testing.T, sets ...*jsondoc.Value) *sidecar.Feature {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	stores := kube.NewCache(nil, log).NewStoreGroup()
	f := sidecar.New(feature.Env{Namespace: "graft-system", Stores: stores, Log: log})
	if err := stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for _, set := range sets {
		stores.Put(set)
	}
	return f
}

// expectDenial checks that err is a denial that holds phrase, or nil if phrase is empty.
func expectDenial(t *testing.T, err error, phrase string) {
	t.Helper()
	denial, denied := errors.AsType[*admission.Denial](err)
	if phrase == "" && err != nil || phrase != "" && (!denied || !strings.Contains(denial.Error(), phrase)) {
		t.Errorf("got %v, want the denial %q", err, phrase)
	}
}

func TestRequireSidecars(t *testing.T) {
	f := sidecarFeature(t, sidecarSetJSON("log", `{"name":"a","image":"i"}`), sidecarSetJSON("mesh", `{"name":"b","image":"i"}`))
	for metadata, denial := range map[string]string{
		`{"labels":{"app":"db"}}`:  "",
		`{"labels":{"app":"web"}}`: `SidecarSet "log", "mesh"`,
		`{"labels":{"app":"web"},"annotations":{"kruise.io/sidecarset-injected-list":"log"}}`:      `SidecarSet "mesh"`,
		`{"labels":{"app":"web"},"annotations":{"kruise.io/sidecarset-injected-list":"log,mesh"}}`: "",
	} {
		req := &admission.Request{Namespace: "shop", Object: jsondoc.Edit(jsondoc.Raw(`{"metadata":` + metadata + `}`).Value())}
		expectDenial(t, requireSidecars(t.Context(), f, req), denial)
	}
}
