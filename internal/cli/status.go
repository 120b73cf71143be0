package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/install"
	"github.com/graft/graft/internal/preview"
	"github.com/graft/graft/internal/preview/report"
)

const aboutStatus = `
Show Graft's health, and a row for each of its objects with what needs attention.
Given one object, list every pod, pool or node of it with its revision and state.

Usage: graft status [KIND[/NAME]] [flags]

  graft status
  graft status sidecarset/mesh -n shop --state missing -o name
`

type statusOptions struct {
	clusterOptions
	// reference is KIND/NAME, KIND or empty.
	reference     string
	states        []feature.State
	output        string
	allNamespaces bool
}

func parseStatusOptions(args []string, p *Program) (*statusOptions, error) {
	o := new(statusOptions)
	flags := flag.NewFlagSet("status", flag.ContinueOnError)
	o.declare(flags)
	flags.BoolVar(&o.allNamespaces, "A", false, "look in all namespaces, which is the default without -n")
	flags.StringVar(&o.output, "o", "text", "output `FORMAT`: text, json, name")
	flags.Func("state", "show only what is in these `STATES`, joined by commas; outdated includes held", o.addStates)
	words, err := parseFlags(flags, args, aboutStatus, p.Out)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"text", "json", "name"}, o.output):
		return nil, usageErrorf("-o %s: choose text, json or name", o.output)
	case len(words) == 1 && !strings.Contains(words[0], "/"):
		o.reference = words[0]
	case len(words) > 0:
		o.reference, err = oneReference(words)
	}
	return o, err
}

func (o *statusOptions) addStates(list string) error {
	for word := range strings.SplitSeq(strings.ToLower(list), ",") {
		state := feature.State(word)
		if !slices.Contains(feature.States, state) {
			return fmt.Errorf("choose %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(feature.States), "[]"), " ", ", "))
		}
		o.states = append(o.states, state)
		if state == feature.Outdated {
			o.states = append(o.states, feature.Held)
		}
	}
	return nil
}

func status(ctx context.Context, args []string, p *Program) error {
	o, err := parseStatusOptions(args, p)
	if err != nil {
		return err
	}
	conn, err := p.connect(ctx, o.clusterOptions)
	if err != nil {
		return err
	}
	reader, err := preview.NewReader(conn.Options)
	if err != nil {
		return err
	}
	var target preview.Target
	var health []install.Check
	if o.reference == "" {
		health, err = install.Health(ctx, conn.Client, conn.Home)
	} else {
		target, err = reader.Resolve(o.reference)
	}
	if err != nil {
		return err
	}
	reports, err := reader.Reports(ctx, target)
	if err != nil {
		return err
	}
	p.warn(reader.Caveats()...)

	printer := p.newPrinter()
	if target.Key.Name != "" {
		items := itemsOf(reports[0], o.selects)
		printer.ObjectStatus(report.NewStatus(reports[0], items), items, o.output)
	} else {
		printer.Overview(health, o.rows(reports), o.output)
	}
	return printer.Flush()
}

// rows keeps only the counts of each report, so that one object's items are in memory at a time.
func (o *statusOptions) rows(reports []feature.Report) []report.Status {
	rows := []report.Status{}
	for _, r := range reports {
		if !o.selectsNamespace(r.Key.Namespace) {
			continue
		}
		items := slices.DeleteFunc(r.Items(), func(item feature.Item) bool { return !o.selects(item) })
		// A cluster-scoped object belongs to a namespace's rows only if it has something there.
		filtered := len(o.states) > 0 || r.Key.Namespace == "" && o.namespace != "" && !o.allNamespaces
		if len(items) > 0 || !filtered {
			rows = append(rows, report.NewStatus(r, items))
		}
	}
	return rows
}

func (o *statusOptions) selects(item feature.Item) bool {
	return o.selectsNamespace(item.Namespace) && (len(o.states) == 0 || slices.Contains(o.states, item.State))
}

func (o *statusOptions) selectsNamespace(namespace string) bool {
	return o.allNamespaces || o.namespace == "" || namespace == "" || namespace == o.namespace
}

// itemsOf returns the wanted items of a report, by namespace and name.
func itemsOf(r feature.Report, wanted func(feature.Item) bool) []feature.Item {
	items := slices.DeleteFunc(r.Items(), func(item feature.Item) bool { return !wanted(item) })
	slices.SortFunc(items, func(a, b feature.Item) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return items
}
