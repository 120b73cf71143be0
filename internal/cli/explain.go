package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/kube"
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
	inputOptions
	references []string
	kubeconfig kubeconfig.Options
	local      bool
}

func parseExplainOptions(args []string, p *Program) (*explainOptions, error) {
	o := new(explainOptions)
	flags := flag.NewFlagSet("explain", flag.ContinueOnError)
	o.declare(flags, "text", "json")
	flags.StringVar(&o.kubeconfig.Path, "kubeconfig", "", "kubeconfig `FILE` (default $KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&o.kubeconfig.Context, "context", "", "`NAME` of the kubeconfig's context")
	flags.BoolVar(&o.local, "local", false, "use the files alone, with no cluster")
	words, err := parseFlags(flags, args, aboutExplain, p.Out)
	if err != nil {
		return nil, err
	}
	o.references, err = referencesIn(words)
	switch hasFiles := len(o.files.Paths) > 0; {
	case err != nil:
		return nil, usageError{err}
	case !hasFiles && len(words) == 0:
		return nil, usageError{errors.New("nothing to explain; name an object such as pod/web-0, or pass -f")}
	case o.local && (!hasFiles || o.kubeconfig != kubeconfig.Options{}):
		return nil, usageError{errors.New("--local needs -f, and neither --kubeconfig nor --context")}
	case o.output != "text" && o.output != "json":
		return nil, usageError{fmt.Errorf("-o %s: choose text or json", o.output)}
	}
	return o, nil
}

// referencesIn takes both of kubectl's forms: "pod/a pod/b" and "pod a b".
func referencesIn(words []string) ([]string, error) {
	references := slices.Clone(words)
	if len(words) > 1 && !strings.Contains(words[0], "/") {
		references = references[1:]
		for i, name := range references {
			references[i] = words[0] + "/" + name
		}
	}
	for _, reference := range references {
		if parts := strings.Split(reference, "/"); len(parts) != 2 || slices.Contains(parts, "") {
			return nil, fmt.Errorf("%q is not KIND/NAME, such as pod/web-0; put -f before a file", reference)
		}
	}
	return references, nil
}

func explain(ctx context.Context, args []string, p *Program) error {
	opts, err := parseExplainOptions(args, p)
	if err != nil {
		return err
	}
	objects, err := opts.read(p)
	if err != nil {
		return err
	}
	cluster, live, err := opts.connect(ctx, p)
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
	for _, caveat := range cluster.Caveats() {
		fmt.Fprintln(p.Err, "Warning:", caveat)
	}
	if err != nil {
		return errors.Join(refusals(applied), err)
	}
	if len(explanations) == 0 {
		fmt.Fprintln(p.Err, "No rule of Graft's bears on these objects.")
	}
	printer := newPrinter(p.Out)
	if opts.output == "json" {
		printer.ExplanationsJSON(explanations, live)
	} else {
		printer.Explanations(explanations, live)
	}
	return cmp.Or(printer.Flush(), refusals(applied))
}

// connect reads the live cluster, if one is wanted and configured.
func (o *explainOptions) connect(ctx context.Context, p *Program) (cluster *preview.Cluster, live bool, err error) {
	options := o.cluster(p)
	options.KeepSavedPods = true
	// With KIND/NAME, -n says where that object is.
	options.EnforceNamespace = o.namespace != "" && len(o.references) == 0
	config, err := o.credentials()
	if err != nil {
		return nil, false, err
	}
	if config != nil {
		options.Client = kube.NewClient(config.Server, config.Client)
		options.Namespace = cmp.Or(o.namespace, config.Namespace, options.Namespace)
		if len(o.files.Paths) > 0 {
			fmt.Fprintf(p.Err, "Comparing with the cluster at %s.\n", config.Server)
		}
	}
	cluster, err = preview.New(ctx, options)
	return cluster, config != nil, err
}

// credentials returns nil if the files are to stand alone.
func (o *explainOptions) credentials() (*kubeconfig.Config, error) {
	if o.local {
		return nil, nil
	}
	config, err := kubeconfig.Load(o.kubeconfig)
	if !errors.Is(err, kubeconfig.ErrNotFound) || o.kubeconfig.Context != "" {
		return config, err
	}
	if len(o.files.Paths) > 0 {
		return nil, nil
	}
	if inPod, podErr := kubeconfig.InCluster(); podErr == nil {
		return inPod, nil
	}
	return nil, err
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
