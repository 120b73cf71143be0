package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/graft/graft/internal/kube/kubeconfig"
	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/preview"
)

const aboutExplain = `
Say which rules apply to an object, and why. It finds the cluster as kubectl
does, and only reads it. Files are laid over the cluster, to show what applying
them would change; with --local or no kubeconfig they stand alone.

Usage: graft explain [KIND/NAME...] [-f PATH] [flags]

  graft explain pod/web-0 -n shop
  graft explain -f sidecarset.yaml
  graft explain --local -f rules/ -f app.yaml deployment/web
`

type explainOptions struct {
	clusterOptions
	files      manifest.Input
	references []string
	output     string
	local      bool
}

func parseExplainOptions(args []string, p *Program) (*explainOptions, error) {
	o := new(explainOptions)
	flags := flag.NewFlagSet("explain", flag.ContinueOnError)
	o.declare(flags)
	declareFiles(flags, &o.files)
	flags.StringVar(&o.output, "o", "text", "output `FORMAT`: text, json")
	flags.BoolVar(&o.local, "local", false, "use the files alone, with no cluster")
	words, err := parseFlags(flags, args, aboutExplain, p.Out)
	if err != nil {
		return nil, err
	}
	o.references, err = referencesIn(words)
	switch hasFiles := len(o.files.Paths) > 0; {
	case err != nil:
		return nil, fmt.Errorf("%w; put -f before a file", err)
	case !hasFiles && len(words) == 0:
		return nil, usageErrorf("nothing to explain; name an object such as pod/web-0, or pass -f")
	case o.local && (!hasFiles || o.kubeconfig != kubeconfig.Options{}):
		return nil, usageErrorf("--local needs -f, and none of --kubeconfig, --context and --as")
	case o.output != "text" && o.output != "json":
		return nil, usageErrorf("-o %s: choose text or json", o.output)
	}
	return o, nil
}

func explain(ctx context.Context, args []string, p *Program) error {
	opts, err := parseExplainOptions(args, p)
	if err != nil {
		return err
	}
	objects, err := p.readFiles(opts.files)
	if err != nil {
		return err
	}
	cluster, live, err := opts.preview(ctx, p)
	if err != nil && len(objects) > 0 {
		return fmt.Errorf("%w; --local explains the files with no cluster", err)
	}
	if err != nil {
		return err
	}
	subjects, applied, err := opts.subjects(ctx, cluster, objects)
	var explanations []*preview.Explanation
	if err == nil {
		explanations, err = cluster.Explain(ctx, subjects)
	}
	p.warn(cluster.Caveats()...)
	if err != nil {
		return errors.Join(refusals(applied), err)
	}
	if len(explanations) == 0 {
		fmt.Fprintln(p.Err, "None of Graft's rules applies to these objects.")
	}
	printer := p.newPrinter()
	if opts.output == "json" {
		printer.ExplanationsJSON(explanations, live)
	} else {
		printer.Explanations(explanations, live)
	}
	return cmp.Or(printer.Flush(), refusals(applied))
}

// preview starts from the live cluster. Files stand alone if there is no kubeconfig, even inside a pod.
func (o *explainOptions) preview(ctx context.Context, p *Program) (cluster *preview.Cluster, live bool, err error) {
	options := p.offlinePreview(o.namespace, o.systemNamespace)
	hasFiles := len(o.files.Paths) > 0
	_, err = kubeconfig.Load(o.kubeconfig)
	live = !o.local && (!hasFiles || o.kubeconfig.Context != "" || !errors.Is(err, kubeconfig.ErrNotFound))
	if live {
		conn, err := p.connect(ctx, o.clusterOptions)
		if err != nil {
			return nil, false, err
		}
		options = conn.Options
		if hasFiles {
			fmt.Fprintf(p.Err, "Comparing with the cluster at %s.\n", conn.server)
		}
	}
	options.KeepSavedPods = true
	// With KIND/NAME, -n says where that object is.
	options.EnforceNamespace = o.namespace != "" && len(o.references) == 0
	cluster, err = preview.New(ctx, options)
	return cluster, live, err
}

// subjects applies the files. It returns the objects to explain, and all that were applied or made.
func (o *explainOptions) subjects(ctx context.Context, cluster *preview.Cluster, objects []manifest.Object) (subjects, applied []*preview.Result, err error) {
	inputs, err := cluster.Apply(ctx, objects)
	if err != nil {
		return nil, nil, err
	}
	applied = preview.Flatten(inputs)
	affected, err := cluster.Affected(ctx, inputs)
	if err != nil || len(o.references) == 0 {
		return slices.Concat(inputs, affected), applied, err
	}
	for _, reference := range o.references {
		found, err := cluster.Find(ctx, reference)
		if err != nil {
			return nil, applied, err
		}
		subjects = append(subjects, found)
	}
	return subjects, applied, nil
}
