package cli

import (
	"context"
	"flag"
	"fmt"

	"github.com/graft/graft/internal/jsondoc"
)

const aboutPause = `
Stop upgrading a SidecarSet's running pods, by setting updateStrategy.paused.
New pods are still injected.

Usage: graft rollout pause sidecarset/NAME [flags]
`

const aboutResume = `
Go on upgrading a SidecarSet's running pods after a pause.

Usage: graft rollout resume sidecarset/NAME [flags]
`

var pausedPath = jsondoc.Path{"spec", "updateStrategy", "paused"}

func rolloutPause(ctx context.Context, args []string, p *Program) error {
	return setPaused(ctx, args, p, true, aboutPause)
}

func rolloutResume(ctx context.Context, args []string, p *Program) error {
	return setPaused(ctx, args, p, false, aboutResume)
}

// setPaused fails if there is nothing to change, as kubectl does.
func setPaused(ctx context.Context, args []string, p *Program, pause bool, about string) error {
	var o clusterOptions
	flags := flag.NewFlagSet("rollout", flag.ContinueOnError)
	o.declare(flags)
	o.dryRun.declare(flags)
	words, err := parseFlags(flags, args, about, p.Out)
	if err != nil {
		return err
	}
	return p.editSet(ctx, o, words, func(open *openObject, set *jsondoc.Doc) (string, error) {
		switch paused := set.Get(pausedPath...).Bool(); {
		case paused && pause:
			return "", fmt.Errorf("%s is already paused", open.Target)
		case pause:
			set.Set(pausedPath, jsondoc.Raw("true"))
			return "paused", nil
		case paused:
			set.Remove(pausedPath)
			return "resumed", nil
		}
		return "", fmt.Errorf("%s is not paused", open.Target)
	})
}
