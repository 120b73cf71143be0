package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/preview"
	"github.com/graft/graft/internal/preview/report"
)

// inputOptions are the flags that render and explain share.
type inputOptions struct {
	files                      manifest.Input
	namespace, systemNamespace string
	output                     string
}

func (o *inputOptions) declare(flags *flag.FlagSet, formats ...string) {
	flags.Func("f", "read objects from `PATH`: a file, a directory, a pattern, or - for standard input; may be repeated", func(paths string) error {
		o.files.Paths = append(o.files.Paths, strings.Split(paths, ",")...)
		return nil
	})
	flags.BoolVar(&o.files.Recursive, "R", false, "read directories recursively")
	flags.StringVar(&o.namespace, "n", "", "`NAMESPACE` of objects that name none")
	flags.StringVar(&o.output, "o", formats[0], "output `FORMAT`: "+strings.Join(formats, ", "))
	flags.StringVar(&o.systemNamespace, "system-namespace", defaultNamespace, "`NAME` of Graft's own namespace")
	for short, long := range map[string]string{"f": "filename", "R": "recursive", "n": "namespace", "o": "output"} {
		flags.Var(flags.Lookup(short).Value, long, "")
	}
}

func (o *inputOptions) read(p *Program) ([]manifest.Object, error) {
	if len(o.files.Paths) == 0 {
		return nil, nil
	}
	o.files.Stdin = p.In
	return o.files.Read()
}

func (o *inputOptions) cluster(p *Program) preview.Options {
	return preview.Options{
		Deploy:           p.CRDs,
		Namespace:        cmp.Or(o.namespace, metav1.NamespaceDefault),
		EnforceNamespace: o.namespace != "",
		SystemNamespace:  o.systemNamespace,
		Log:              slog.New(slog.NewTextHandler(p.Err, &slog.HandlerOptions{Level: slog.LevelError})),
	}
}

func newPrinter(out io.Writer) *report.Printer {
	return report.NewPrinter(out, wantsColor(out))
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
