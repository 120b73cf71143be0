// Package cli is the command line: it parses flags, and runs one command.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/graft/graft/internal/preview/report"
)

// A command is one row of the command table.
type command struct {
	// name is one word, or two for a subcommand.
	name, summary string
	run           func(ctx context.Context, args []string, p *Program) error
}

var commands = []command{
	{"serve", "Run the webhook and its controllers", serve},
	{"status", "Show Graft's health and its objects, or every pod of one", status},
	{"rollout status", "Wait until a rollout is done", rolloutStatus},
	{"rollout history", "List a SidecarSet's revisions", rolloutHistory},
	{"rollout undo", "Go back to an earlier revision of a SidecarSet", rolloutUndo},
	{"rollout pause", "Stop upgrading a SidecarSet's pods", rolloutPause},
	{"rollout resume", "Go on upgrading a SidecarSet's pods", rolloutResume},
	{"set image", "Change the images of a SidecarSet", setImage},
	{"explain", "Say which rules apply to an object, and why", explain},
	{"render", "Print manifests as the cluster would hold them, with no cluster", render},
	{"switch from", "Take over from OpenKruise, OpenYurt or jaeger-operator", switchFrom},
	{"switch back", "Hand back to the system that Graft took over from", switchBack},
	{"version", "Print the version", version},
}

// A Program is what the commands need from the process around them.
type Program struct {
	Version string
	// Deploy holds deploy/*.yaml. Render and explain validate against its CRDs, and switch installs its features.
	Deploy fs.FS
	// Serve runs the server until ctx ends.
	Serve func(ctx context.Context, config ServerConfig) error

	In io.Reader
	// Out takes data, and Err takes messages.
	Out, Err io.Writer
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the command in args, and returns the exit status: 1 for a failure, and 2 for a mistaken command line.
func (p *Program) Run(ctx context.Context, args []string) int {
	name, rest := splitCommand(args)
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		return p.noCommand(name, rest)
	}
	err := commands[i].run(ctx, rest, p)
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	fmt.Fprintln(p.Err, "graft:", err)
	if _, mistaken := errors.AsType[usageError](err); mistaken {
		fmt.Fprintf(p.Err, "See \"graft %s --help\".\n", name)
		return 2
	}
	return 1
}

// splitCommand separates the command's name from its arguments. As in kubectl,
// the flags that choose a cluster may come before the name.
func splitCommand(args []string) (name string, rest []string) {
	global := flag.NewFlagSet("graft", flag.ContinueOnError)
	new(clusterOptions).declare(global)
	for len(args) > 0 && (name == "" || len(commandsUnder(name)) > 0) {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--version":
			name = "version"
		case arg == "help" && name == "":
			rest = append(rest, "--help")
		case !strings.HasPrefix(arg, "-"):
			name = strings.TrimSpace(name + " " + arg)
		case global.Lookup(strings.TrimLeft(arg, "-")) != nil && len(args) > 0:
			rest, args = append(rest, arg, args[0]), args[1:]
		default:
			rest = append(rest, arg)
		}
	}
	return name, append(rest, args...)
}

// commandsUnder returns the subcommands of a word such as "rollout", or all commands for "".
func commandsUnder(word string) []command {
	return slices.DeleteFunc(slices.Clone(commands), func(c command) bool { return word != "" && !strings.HasPrefix(c.name, word+" ") })
}

func (p *Program) noCommand(name string, rest []string) int {
	choices := commandsUnder(name)
	if len(choices) == 0 {
		fmt.Fprintf(p.Err, "graft: there is no command %q\nSee \"graft --help\".\n", name)
		return 2
	}
	out, status := p.Err, 2
	if slices.ContainsFunc(rest, func(arg string) bool { return arg == "-h" || strings.TrimLeft(arg, "-") == "help" }) {
		out, status = p.Out, 0
	}
	fmt.Fprint(out, "Graft is one small admission webhook that adjusts Kubernetes workloads.\n\nUsage: graft COMMAND [flags]\n\nCommands:\n")
	for _, c := range choices {
		fmt.Fprintf(out, "  %-17s %s\n", c.name, c.summary)
	}
	fmt.Fprint(out, "\n\"graft COMMAND --help\" lists a command's flags.\n")
	return status
}

func version(_ context.Context, _ []string, p *Program) error {
	fmt.Fprintf(p.Out, "graft %s (%s %s/%s)\n", p.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}

func (p *Program) warn(warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(p.Err, "Warning:", report.Printable(warning))
	}
}

func (p *Program) newPrinter() *report.Printer { return report.NewPrinter(p.Out, wantsColor(p.Out)) }

// wantsColor reports whether out is a terminal whose user has not asked for plain text.
func wantsColor(out io.Writer) bool { return isTerminal(out) && os.Getenv("NO_COLOR") == "" }

// isTerminal reports whether out is a terminal that understands escape sequences.
func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
