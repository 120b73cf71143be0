package admission

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Step is a mutator or a validator. It changes nothing in the cluster, because
// the API server may never store the object that it asks about. A mutator edits req.Object,
// and running it on its own output changes nothing.
type Step func(ctx context.Context, req *Request) error

// A Route is what a request is dispatched on. The kind alone is not enough: a
// pod's status and its resizing both arrive as updates of a Pod.
type Route struct {
	Kind        schema.GroupVersionKind
	SubResource string
	Operation   admissionv1.Operation
}

// Route returns the request's route.
func (r *Request) Route() Route { return Route{r.Kind, r.SubResource, r.Operation} }

// A Table holds each route's steps, in order.
type Table map[Route][]Step

// A Row gives the steps for writes to one kind itself, not to its subresources.
type Row struct {
	Group, Kind string
	Versions    []string
	Operations  []admissionv1.Operation
	Steps       []Step
}

// NewTable expands rows into routes.
func NewTable(rows []Row) Table {
	table := Table{}
	for _, row := range rows {
		for _, version := range row.Versions {
			for _, operation := range row.Operations {
				route := Route{Kind: schema.GroupVersionKind{Group: row.Group, Version: version, Kind: row.Kind}, Operation: operation}
				table[route] = append(table[route], row.Steps...)
			}
		}
	}
	return table
}

// Admit runs req through its route's steps, up to the first error. A request
// with no route is allowed unchanged.
func (t Table) Admit(ctx context.Context, req *Request) error {
	for _, step := range t[req.Route()] {
		if err := step(ctx, req); err != nil {
			return err
		}
		if err := req.Object.Err(); err != nil {
			return Denyf("%v", err)
		}
	}
	return nil
}
