package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
)

// parseFlags parses args as kubectl would, with flags before or after the other
// arguments, and returns those. Asked for help, it prints about and the flags to
// out and returns flag.ErrHelp.
func parseFlags(flags *flag.FlagSet, args []string, about string, out io.Writer) ([]string, error) {
	flags.SetOutput(io.Discard)
	args = splitShortFlags(flags, args)
	var positional []string
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			printHelp(flags, about, out)
			return nil, err
		} else if err != nil {
			return nil, usageError{err}
		}
		if flags.NArg() == 0 {
			return positional, nil
		}
		positional, args = append(positional, flags.Arg(0)), flags.Args()[1:]
	}
}

// splitShortFlags rewrites kubectl's short forms for package flag: -ojson becomes
// -o=json, and -Rf becomes -R -f.
func splitShortFlags(flags *flag.FlagSet, args []string) []string {
	var split []string
	for _, arg := range args {
		for {
			name, _, _ := strings.Cut(strings.TrimPrefix(arg, "-"), "=")
			if len(name) < 2 || arg[0] != '-' || name == "help" || flags.Lookup(name) != nil || flags.Lookup(name[:1]) == nil {
				break
			}
			if value, ok := flags.Lookup(name[:1]).Value.(interface{ IsBoolFlag() bool }); !ok || !value.IsBoolFlag() {
				arg = arg[:2] + "=" + arg[2:]
				break
			}
			split, arg = append(split, arg[:2]), "-"+arg[2:]
		}
		split = append(split, arg)
	}
	return split
}

// printHelp leaves out flags with no usage text, which are other names for one that has.
func printHelp(flags *flag.FlagSet, about string, out io.Writer) {
	fmt.Fprintf(out, "%s\n\nFlags:\n", strings.TrimSpace(about))
	flags.VisitAll(func(f *flag.Flag) {
		if f.Usage == "" {
			return
		}
		dashes := "--"
		if len(f.Name) == 1 {
			dashes = "-"
		}
		operand, text := flag.UnquoteUsage(f)
		if f.DefValue != "" && f.DefValue != "false" {
			text += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(out, "  %s\n        %s\n", strings.TrimSpace(dashes+f.Name+" "+operand), text)
	})
}
