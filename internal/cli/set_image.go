package cli

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
)

const aboutSetImage = `
Change the images of a SidecarSet, and print what that does to running pods.
The container * stands for all of the set's containers.

Usage: graft set image sidecarset/NAME CONTAINER=IMAGE... [flags]

  graft set image sidecarset/mesh proxy=envoy:1.35 --dry-run
`

type imageChange struct{ container, image string }

func setImage(ctx context.Context, args []string, p *Program) error {
	var o clusterOptions
	flags := flag.NewFlagSet("set image", flag.ContinueOnError)
	o.declare(flags)
	o.dryRun.declare(flags)
	words, err := parseFlags(flags, args, aboutSetImage, p.Out)
	if err != nil {
		return err
	}
	var names []string
	var changes []imageChange
	for _, word := range words {
		switch container, image, isChange := strings.Cut(word, "="); {
		case !isChange && len(changes) == 0:
			names = append(names, word)
		case container == "" || image == "":
			return usageErrorf("%q is not CONTAINER=IMAGE", word)
		default:
			changes = append(changes, imageChange{container, image})
		}
	}
	if len(changes) == 0 {
		return usageErrorf("give at least one CONTAINER=IMAGE")
	}
	return p.editSet(ctx, o, names, func(_ *openObject, set *jsondoc.Doc) (string, error) {
		for _, change := range changes {
			if err := change.apply(set); err != nil {
				return "", err
			}
		}
		if !set.Changed() {
			return "unchanged", nil
		}
		return "image updated", nil
	})
}

func (c imageChange) apply(set *jsondoc.Doc) error {
	var others []string
	found := false
	for _, list := range containerLists {
		for i, container := range set.Get("spec", list).Items() {
			name := container.Get("name").Str()
			if c.container != name && c.container != "*" {
				others = append(others, name)
				continue
			}
			found = true
			set.Set(jsondoc.Path{"spec", list}.Index(i).Key("image"), jsondoc.String(c.image))
		}
	}
	if !found {
		return fmt.Errorf("sidecarset/%s has no container %q; it has %s", set.Get("metadata", "name").Str(), c.container, strings.Join(others, ", "))
	}
	return nil
}
