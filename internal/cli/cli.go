// Package cli is the command line: it parses flags, and runs one command.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"runtime"
)

const usage = `Graft is one small admission webhook that adjusts Kubernetes workloads.

Usage: graft COMMAND [flags]

Commands:
  serve     Run the webhook and its controllers
  render    Print manifests as the cluster would hold them, with no cluster
  explain   Say which rules apply to an object, and why
  version   Print the version

"graft COMMAND --help" lists a command's flags.
`

// A Program is what the commands need from the process around them.
type Program struct {
	Version string
	// CRDs holds deploy/*-crds.yaml, the schemas that render and explain check Graft's own kinds against.
	CRDs fs.FS
	// Serve runs the server until ctx ends.
	Serve func(ctx context.Context, config ServerConfig) error

	In io.Reader
	// Out takes data, and Err takes messages.
	Out, Err io.Writer
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

// Run runs the command in args, and returns the exit status: 1 for a failure, and 2 for a mistaken command line.
func (p *Program) Run(ctx context.Context, args []string) int {
	if len(args) == 0 {
		fmt.Fprint(p.Err, usage)
		return 2
	}
	var err error
	help := "graft " + args[0] + " --help"
	switch command, rest := args[0], args[1:]; command {
	case "serve":
		err = serve(ctx, rest, p)
	case "render":
		err = render(ctx, rest, p)
	case "explain":
		err = explain(ctx, rest, p)
	case "version", "--version":
		fmt.Fprintf(p.Out, "graft %s (%s %s/%s)\n", p.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	case "help", "-h", "-help", "--help":
		if len(rest) > 0 && rest[0] != "help" {
			return p.Run(ctx, []string{rest[0], "--help"})
		}
		fmt.Fprint(p.Out, usage)
	default:
		err, help = usageError{fmt.Errorf("there is no command %q", command)}, "graft --help"
	}

	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(p.Err, "graft:", err)
	if _, mistaken := errors.AsType[usageError](err); mistaken {
		fmt.Fprintf(p.Err, "See %q.\n", help)
		return 2
	}
	return 1
}
