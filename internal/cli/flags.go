package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
)

// longNames holds kubectl's long name for each one-letter flag.
var longNames = map[string]string{
	"A": "all-namespaces", "R": "recursive", "f": "filename", "n": "namespace", "o": "output", "w": "watch", "y": "yes",
}

// parseFlags parses args as kubectl would, with flags before or after the other
// arguments, and returns those. Asked for help, it prints about and the flags to
// out and returns flag.ErrHelp.
func parseFlags(flags *flag.FlagSet, args []string, about string, out io.Writer) ([]string, error) {
	flags.SetOutput(io.Discard)
	for short, long := range longNames {
		if f := flags.Lookup(short); f != nil {
			flags.Var(f.Value, long, "")
		}
	}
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

// printHelp leaves out flags with no usage text, which are the long names of others.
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
		if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "0" && f.DefValue != "0s" {
			text += " (default " + f.DefValue + ")"
		}
		name := dashes + f.Name
		if long := longNames[f.Name]; long != "" {
			name += ", --" + long
		}
		fmt.Fprintf(out, "  %s\n        %s\n", strings.TrimSpace(name+" "+operand), text)
	})
}

// referencesIn takes both of kubectl's forms: "pod/a pod/b" and "pod a b".
func referencesIn(words []string) ([]string, error) {
	references := slices.Clone(words)
	if len(words) > 1 && !strings.Contains(words[0], "/") {
		references = references[1:]
		for i, name := range references {
			references[i] = words[0] + "/" + name
		}
	}
	for _, reference := range references {
		if parts := strings.Split(reference, "/"); len(parts) != 2 || slices.Contains(parts, "") {
			return nil, usageErrorf("%q is not KIND/NAME, such as sidecarset/proxy", reference)
		}
	}
	return references, nil
}

// oneReference is referencesIn for a command that takes exactly one object.
func oneReference(words []string) (string, error) {
	references, err := referencesIn(words)
	if err != nil {
		return "", err
	}
	if len(references) != 1 {
		return "", usageErrorf("name one object, such as sidecarset/proxy")
	}
	return references[0], nil
}
