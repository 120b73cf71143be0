package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/preview"
)

// declareFiles declares -f and -R.
func declareFiles(flags *flag.FlagSet, files *manifest.Input) {
	flags.Func("f", "read objects from `PATH`: a file, a directory, a pattern, or - for standard input; may be repeated", func(paths string) error {
		files.Paths = append(files.Paths, strings.Split(paths, ",")...)
		return nil
	})
	flags.BoolVar(&files.Recursive, "R", false, "read directories recursively")
}

// readFiles returns no objects if there was no -f.
func (p *Program) readFiles(files manifest.Input) ([]manifest.Object, error) {
	if len(files.Paths) == 0 {
		return nil, nil
	}
	files.Stdin = p.In
	return files.Read()
}

// offlinePreview returns the options of a preview that has no cluster. Both namespaces may be empty.
func (p *Program) offlinePreview(namespace, systemNamespace string) preview.Options {
	return preview.Options{
		Deploy:          p.Deploy,
		Namespace:       cmp.Or(namespace, metav1.NamespaceDefault),
		SystemNamespace: cmp.Or(systemNamespace, defaultNamespace),
		Log:             slog.New(slog.NewTextHandler(p.Err, &slog.HandlerOptions{Level: slog.LevelError})),
	}
}

// refusals joins the errors of the objects that are among the inputs, or made for them.
func refusals(results []*preview.Result) error {
	var all []error
	for _, r := range results {
		if r.Err != nil && r.Origin != "" {
			all = append(all, fmt.Errorf("%s: %s: %w", r.Origin, r.Name(), r.Err))
		}
	}
	return errors.Join(all...)
}
