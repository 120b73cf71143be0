package mutate

import (
	"context"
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

func TestInjectSidecars(t *testing.T) {
	for name, c := range map[string]struct {
		set, pod, first, denial, warning string
		fails                            bool
	}{
		"a selected pod gets the sidecar": {first: "shipper"},
		"another pod is left alone":       {pod: `metadata: {labels: {app: db}}`, first: "app"},
		"a warning reaches the caller": {
			pod: `spec: {containers: [{name: shipper}, {name: app}]}`, first: "shipper", warning: `own container "shipper"`,
		},
		"every reason for a refusal reaches the caller": {
			set:    `spec: {patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {a: "{}", b: "{}"}}]}`,
			pod:    `metadata: {annotations: {a: text, b: text}}`,
			denial: "; metadata.annotations[b]", first: "shipper",
		},
		"a namespace that the cache lacks is an error, not a refusal": {
			set: `spec: {namespaceSelector: {matchLabels: {team: shop}}}`, first: "app", fails: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := slog.New(slog.DiscardHandler)
			stores := kube.NewCache(nil, log).NewStoreGroup()
			f := sidecar.New(feature.Env{Namespace: "graft-system", Stores: stores, Log: log})
			if err := stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
				t.Fatal(err)
			}
			stores.Put(sidecarSetWith(t, c.set))
			pod := jsondoc.MergePatch(parseYAML(t, `{metadata: {labels: {app: web}}, spec: {containers: [{name: app}]}}`), parseYAML(t, "{"+c.pod+"}"))
			req := &admission.Request{Namespace: "shop", Object: jsondoc.Edit(pod.Value())}
			ctx, cancel := context.WithCancel(t.Context())
			cancel() // nothing will reach the cache, so there is no need to wait for it

			err := injectSidecars(ctx, f, req)
			denial, denied := errors.AsType[*admission.Denial](err)
			if denied != (c.denial != "") || denied && !strings.Contains(denial.Error(), c.denial) || (err != nil && !denied) != c.fails {
				t.Errorf("got %v (denied: %v)", err, denied)
			}
			if got := strings.Join(req.Warnings, "\n"); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("got warnings %q, want %q", got, c.warning)
			}
			expectYAML(t, req.Object.Get("spec", "containers", "0", "name"), c.first)
		})
	}
}
