package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

// A report gathers the tables and the chart of a run.
type report struct {
	limits, details     strings.Builder
	createTimes, memory []bar
}

// limit adds a row to the table of limits. format prints the value, the limit and the aim.
func (r *report) limit(measure, format string, value, limit, aim float64) {
	r.addLimit(measure, fmt.Sprintf(format, value), value <= limit, format, limit, aim)
}

// rounds is how often a ratio is measured, and studentsT is for 95% of the means of so many.
const rounds, studentsT = 10, 2.26

// limitRatio is limit for the mean of the rounds' ratios, with its 95% confidence interval.
func (r *report) limitRatio(measure string, ratios []float64, limit, aim float64) {
	ratio, squares := mean(ratios), 0.0
	for _, each := range ratios {
		squares += (each - ratio) * (each - ratio)
	}
	margin := studentsT * math.Sqrt(squares/(rounds-1)/rounds)
	r.addLimit(measure, fmt.Sprintf("%.3f× ± %.3f", ratio, margin), ratio <= limit, "%.2f×", limit, aim)
}

func (r *report) addLimit(measure, measured string, holds bool, format string, limit, aim float64) {
	verdict := "**no**"
	if holds {
		verdict = "yes"
	}
	whole := strings.NewReplacer(".00×", "×", ".0×", "×", ".00 ", " ", ".0 ", " ").Replace
	line := fmt.Sprintf("| %s | %s | %s | %s | %s |\n", measure, measured, whole(fmt.Sprintf(format, limit)), verdict, whole(fmt.Sprintf(format, aim)))
	r.limits.WriteString(line)
	fmt.Fprint(os.Stderr, line) // to show progress
}

// table begins another table, which row fills.
func (r *report) table(columns ...string) { r.details.WriteString(header(columns...)) }

func (r *report) row(format string, args ...any) {
	fmt.Fprintf(&r.details, "| "+format+" |\n", args...)
}

func (r *report) print() {
	if r.limits.Len() > 0 {
		fmt.Print(header("Measure", "Measured", "Required", "Holds", "Aim"), r.limits.String())
	}
	fmt.Print(r.details.String())
}

func header(columns ...string) string {
	return fmt.Sprintf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

// thousands writes a count below a million with a comma.
func thousands(count int) string {
	if count < 1000 {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%d,%03d", count/1000, count%1000)
}
