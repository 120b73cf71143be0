package main

import (
	"fmt"
	"os"
	"strings"
)

// A report gathers the tables of a run.
type report struct {
	limits  []string
	details strings.Builder
}

// limit adds a row to the table of limits. format prints the value, the limit and the aim.
func (r *report) limit(measure, format string, value, limit, aim float64) {
	verdict := "yes"
	if !(value <= limit) {
		verdict = "**no**"
	}
	bound := func(bound float64) string { return strings.Replace(fmt.Sprintf(format, bound), ".0 ", " ", 1) }
	line := fmt.Sprintf("| %s | %s | %s | %s | %s |\n", measure, fmt.Sprintf(format, value), bound(limit), verdict, bound(aim))
	r.limits = append(r.limits, line)
	fmt.Fprint(os.Stderr, line)
}

// table begins another table, which row fills.
func (r *report) table(columns ...string) { r.details.WriteString(header(columns...)) }

func (r *report) row(format string, args ...any) {
	fmt.Fprintf(&r.details, "| "+format+" |\n", args...)
}

func (r *report) print() {
	if len(r.limits) > 0 {
		fmt.Print(header("Measure", "Measured", "Limit", "Holds", "Aim"), strings.Join(r.limits, ""))
	}
	fmt.Print(r.details.String())
}

func header(columns ...string) string {
	return fmt.Sprintf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}
