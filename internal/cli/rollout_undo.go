package cli

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

const aboutUndo = `
Give a SidecarSet the containers, volumes, pull secrets, pod annotations and
customVersion of an earlier revision. Its selectors and strategies stay as they are.

Usage: graft rollout undo sidecarset/NAME [flags]

  graft rollout undo sidecarset/mesh
  graft rollout undo sidecarset/mesh --to-revision 3 --dry-run
`

func rolloutUndo(ctx context.Context, args []string, p *Program) error {
	var o clusterOptions
	flags := flag.NewFlagSet("rollout undo", flag.ContinueOnError)
	o.declare(flags)
	o.dryRun.declare(flags)
	number := flags.Int64("to-revision", 0, "go back to revision `N` (default the one before the current)")
	words, err := parseFlags(flags, args, aboutUndo, p.Out)
	if err != nil {
		return err
	}
	if *number < 0 {
		return usageErrorf("--to-revision must not be negative")
	}
	paused := false
	err = p.editSet(ctx, o, words, func(open *openObject, doc *jsondoc.Doc) (string, error) {
		set := sidecar.Decode(doc.Raw())
		history, err := open.history(ctx, set)
		if err != nil {
			return "", err
		}
		revision, err := undoTarget(set, history, *number)
		if err != nil {
			return "", err
		}
		if revision.Records(set) {
			return fmt.Sprintf("skipped rollback (current template already matches revision %d)", revision.Number), nil
		}
		paused = set.Spec.UpdateStrategy.Paused
		return "rolled back", restore(doc, revision)
	})
	if err == nil && paused {
		p.warn("the set is paused, so running pods keep their sidecars until graft rollout resume")
	}
	return err
}

// undoTarget returns the revision of the given number. For 0, it returns the
// newest revision that differs from the set. That is not always the last but
// one, because the controller may not have recorded the latest edit yet.
func undoTarget(set *sidecar.Set, history []*sidecar.Revision, number int64) (*sidecar.Revision, error) {
	if number != 0 {
		return revisionNumbered(set, history, number)
	}
	for _, revision := range slices.Backward(history) {
		if !revision.Records(set) {
			return revision, nil
		}
	}
	return nil, fmt.Errorf("sidecarset/%s has no earlier revision to go back to", set.Name)
}

func revisionNumbered(set *sidecar.Set, history []*sidecar.Revision, number int64) (*sidecar.Revision, error) {
	var numbers []string
	for _, revision := range history {
		if revision.Number == number {
			return revision, nil
		}
		numbers = append(numbers, strconv.FormatInt(revision.Number, 10))
	}
	return nil, fmt.Errorf("revision %d of sidecarset/%s not found; it has %s", number, set.Name, strings.Join(numbers, ", "))
}

// restore copies into a set all that a revision holds.
func restore(set *jsondoc.Doc, revision *sidecar.Revision) error {
	recorded := revision.Data().Value().Get("spec")
	if recorded.Kind() != jsondoc.KindObject {
		return fmt.Errorf("revision %d (%s) is damaged: its data has no spec", revision.Number, revision.Name)
	}
	setOrRemove := func(path jsondoc.Path, value *jsondoc.Value) {
		if value.Present() {
			set.Set(path, value.Raw())
		} else {
			set.Remove(path)
		}
	}
	for _, field := range []string{"containers", "initContainers", "volumes", "imagePullSecrets", "patchPodMetadata"} {
		setOrRemove(jsondoc.Path{"spec", field}, recorded.Get(field))
	}
	// The controller labels the latest revision with the set's customVersion. If
	// the set kept "next", then the revision "stable" would lose its label, and its pin.
	var version *jsondoc.Value
	if label, ok := revision.Labels.Lookup(sidecar.CustomVersionLabel); ok {
		version = jsondoc.String(label).Value()
	}
	setOrRemove(jsondoc.Path{"spec", "customVersion"}, version)
	setOrRemove(jsondoc.Path{"metadata", "labels", sidecar.CustomVersionLabel}, version)
	return nil
}
