package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/preview"
	"github.com/graft/graft/internal/preview/report"
)

const aboutRender = `
Print manifests as a cluster with Graft would hold them. It needs no cluster:
give it the rules and the workloads together, in any order. If an object would
be refused, it prints only why, and exits with status 1.

Usage: graft render -f PATH [flags]

  graft render -f rules/ -f app.yaml --pods -o diff
  helm template ./chart | graft render -f rules/ -f -
`

var renderFormats = map[string]func(*report.Printer, []*preview.Result){
	"yaml":  (*report.Printer).YAML,
	"json":  (*report.Printer).JSON,
	"patch": (*report.Printer).Patches,
	"diff":  (*report.Printer).Diffs,
}

type renderOptions struct {
	files                              manifest.Input
	namespace, systemNamespace, output string
	pods, warningsAsErrors             bool
}

func parseRenderOptions(args []string, p *Program) (*renderOptions, error) {
	o := new(renderOptions)
	flags := flag.NewFlagSet("render", flag.ContinueOnError)
	declareFiles(flags, &o.files)
	flags.StringVar(&o.namespace, "n", "", "`NAMESPACE` of the objects")
	flags.StringVar(&o.systemNamespace, "system-namespace", defaultNamespace, "`NAME` of Graft's own namespace")
	flags.StringVar(&o.output, "o", "yaml", "output `FORMAT`: yaml, json, patch, diff")
	flags.BoolVar(&o.pods, "pods", false, "also print the pod that each workload's template would make")
	flags.BoolVar(&o.warningsAsErrors, "warnings-as-errors", false, "exit with status 1 after a warning")
	rest, err := parseFlags(flags, args, aboutRender, p.Out)
	switch {
	case err != nil:
		return nil, err
	case len(rest) > 0:
		return nil, usageError{fmt.Errorf("unexpected argument %q; put -f before each file", rest[0])}
	case len(o.files.Paths) == 0:
		return nil, usageError{errors.New("nothing to render; pass -f with a file, a directory or -")}
	case renderFormats[o.output] == nil:
		return nil, usageError{fmt.Errorf("-o %s: choose yaml, json, patch or diff", o.output)}
	}
	return o, nil
}

func render(ctx context.Context, args []string, p *Program) error {
	opts, err := parseRenderOptions(args, p)
	if err != nil {
		return err
	}
	results, err := opts.admit(ctx, p)
	if err != nil {
		return err
	}
	warned := false
	for _, r := range results {
		if r.Updates != "" {
			fmt.Fprintf(p.Err, "Note: %s: %s: taken as an update of %s\n", r.Origin, r.Name(), r.Updates)
		}
		for _, warning := range r.Warnings {
			warned = true
			fmt.Fprintf(p.Err, "Warning: %s: %s: %s\n", r.Origin, r.Name(), warning)
		}
	}
	// Without a rule that was refused, the other objects would come out wrong.
	if err := refusals(results); err != nil {
		return err
	}
	printer := p.newPrinter()
	renderFormats[opts.output](printer, results)
	if err := printer.Flush(); err != nil {
		return err
	}
	if warned && opts.warningsAsErrors {
		return errors.New("there were warnings, and --warnings-as-errors is set")
	}
	return nil
}

// admit returns all that there is to print, in order.
func (o *renderOptions) admit(ctx context.Context, p *Program) ([]*preview.Result, error) {
	objects, err := p.readFiles(o.files)
	if err != nil {
		return nil, err
	}
	options := p.offlinePreview(o.namespace, o.systemNamespace)
	options.EnforceNamespace = o.namespace != ""
	cluster, err := preview.New(ctx, options)
	if err != nil {
		return nil, err
	}
	applied, err := cluster.Apply(ctx, objects)
	if err != nil {
		return nil, err
	}
	var results []*preview.Result
	for _, r := range preview.Flatten(applied) {
		if r.Removed {
			continue
		}
		if results = append(results, r); !o.pods {
			continue
		}
		pod, err := cluster.PodOf(ctx, r)
		if err != nil {
			return nil, err
		}
		if pod != nil {
			results = append(results, pod)
		}
	}
	return results, nil
}
