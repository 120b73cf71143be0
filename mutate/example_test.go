package mutate_test

import (
	"context"
	"fmt"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

// dropServiceLinks keeps a variable for every Service out of a pod, unless it asks for them.
func dropServiceLinks(_ context.Context, req *admission.Request) error {
	const annotation = "graft.dev/service-links"
	switch wish := req.Object.Get("metadata", "annotations", annotation); {
	case !wish.Present():
		req.Object.Set(jsondoc.Path{"spec", "enableServiceLinks"}, jsondoc.Raw("false"))
	case !wish.Is("keep"):
		return admission.Denyf(`metadata.annotations[%s]: write "keep", or remove it`, annotation)
	}
	return nil
}

// This is the worked example of docs/architecture.md.
func Example_addAMutator() {
	for _, pod := range []string{
		`{"spec":{"enableServiceLinks":true}}`,
		`{"spec":{"enableServiceLinks":false}}`,
		`{"metadata":{"annotations":{"graft.dev/service-links":"yes"}}}`,
	} {
		req := &admission.Request{Object: jsondoc.Edit(jsondoc.Raw(pod).Value())}
		err := dropServiceLinks(context.Background(), req)
		fmt.Printf("patch: %s, refusal: %v\n", req.Object.Patch(), err)
	}
	// Output:
	// patch: [{"op":"replace","path":"/spec/enableServiceLinks","value":false}], refusal: <nil>
	// patch: , refusal: <nil>
	// patch: , refusal: metadata.annotations[graft.dev/service-links]: write "keep", or remove it
}
