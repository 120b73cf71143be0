package cli

import (
	"context"
	"flag"
	"strconv"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/sidecar"
)

const aboutHistory = `
List a SidecarSet's revisions, oldest first, with their images and the number of
pods that run each.

Usage: graft rollout history sidecarset/NAME [flags]
`

func rolloutHistory(ctx context.Context, args []string, p *Program) error {
	var o clusterOptions
	flags := flag.NewFlagSet("rollout history", flag.ContinueOnError)
	o.declare(flags)
	number := flags.Int64("revision", 0, "print all that revision `N` holds, as YAML")
	words, err := parseFlags(flags, args, aboutHistory, p.Out)
	if err != nil {
		return err
	}
	open, err := p.openSet(ctx, o, words)
	if err != nil {
		return err
	}
	obj, err := open.get(ctx)
	if err != nil {
		return err
	}
	set := sidecar.Decode(obj.Raw())
	history, err := open.history(ctx, set)
	if err != nil {
		return err
	}
	if *number != 0 {
		return p.printRevision(set, history, *number)
	}

	reports, err := open.reader.Reports(ctx, open.Target)
	if err != nil {
		return err
	}
	p.warn(open.reader.Caveats()...)
	pods := map[string]int{}
	for _, item := range reports[0].Items() {
		pods[item.Revision]++
	}
	printer := p.newPrinter()
	printer.Table(historyRows(set, history, pods))
	return printer.Flush()
}

func historyRows(set *sidecar.Set, history []*sidecar.Revision, pods map[string]int) [][]string {
	rows := [][]string{{"REVISION", "NAME", "VERSION", "PODS", "IMAGES", "NOTE"}}
	pinned := set.Pinned(history)
	for _, revision := range history {
		var images, notes []string
		for _, list := range containerLists {
			for _, container := range revision.Data().Value().Get("spec", list).Items() {
				images = append(images, container.Get("name").Str()+"="+container.Get("image").Str())
			}
		}
		if revision.Records(set) {
			notes = append(notes, "current")
		}
		if revision == pinned {
			notes = append(notes, "pinned")
		}
		rows = append(rows, []string{
			strconv.FormatInt(revision.Number, 10), revision.Name, revision.Labels.Get(sidecar.CustomVersionLabel),
			strconv.Itoa(pods[revision.Name]), strings.Join(images, ","), strings.Join(notes, ","),
		})
	}
	return rows
}

func (p *Program) printRevision(set *sidecar.Set, history []*sidecar.Revision, number int64) error {
	revision, err := revisionNumbered(set, history, number)
	if err != nil {
		return err
	}
	doc := jsondoc.Edit(jsondoc.Raw("{}").Value())
	if err := restore(doc, revision); err != nil {
		return err
	}
	text, err := manifest.YAML(doc.Raw())
	if err == nil {
		_, err = p.Out.Write(text)
	}
	return err
}
