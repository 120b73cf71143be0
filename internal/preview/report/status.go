package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/install"
)

// A Status is one object's row in graft status.
type Status struct {
	Kind      string                `json:"kind"`
	Namespace string                `json:"namespace,omitempty"`
	Name      string                `json:"name"`
	Counts    map[feature.State]int `json:"counts"`
	Attention string                `json:"attention,omitempty"`
}

// NewStatus counts the given items of a report.
func NewStatus(r feature.Report, items []feature.Item) Status {
	s := Status{Kind: strings.ToLower(r.Resource.Kind), Namespace: r.Key.Namespace, Name: r.Key.Name, Counts: map[feature.State]int{}, Attention: r.Attention}
	for _, item := range items {
		s.Counts[item.State]++
	}
	return s
}

func (s Status) counts() string {
	var parts []string
	for _, state := range feature.States {
		if count := s.Counts[state]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// ItemName names an item in a sentence: "pod/web-0 in shop".
func ItemName(item feature.Item) string {
	if item.Namespace == "" {
		return item.Kind + "/" + item.Name
	}
	return item.Kind + "/" + item.Name + " in " + item.Namespace
}

// Overview prints Graft's health and a row for each object. format is text, json or name.
func (p *Printer) Overview(health []install.Check, objects []Status, format string) {
	switch format {
	case "json":
		p.encode(struct {
			Health  []install.Check `json:"health,omitempty"`
			Objects []Status        `json:"objects"`
		}{health, objects})
	case "name":
		for _, s := range objects {
			p.print(Printable(s.Kind+"/"+s.Name), "\n")
		}
	default:
		p.printHealth(health)
		rows := [][]string{{"NAMESPACE", "NAME", "COUNTS", "ATTENTION"}}
		for _, s := range objects {
			rows = append(rows, []string{s.Namespace, s.Kind + "/" + s.Name, s.counts(), s.Attention})
		}
		if len(objects) == 0 {
			p.print("No objects found.\n")
			return
		}
		p.Table(rows)
	}
}

var healthStyles = map[install.Result]style{install.Passed: green, install.Failed: red, install.Unknown: yellow}

func (p *Printer) printHealth(health []install.Check) {
	for _, check := range health {
		result := p.styled(healthStyles[check.Result], fmt.Sprintf("%-8s", check.Result))
		p.print(fmt.Sprintf("%-13s", check.Name), result, " ", Printable(check.Message), "\n")
	}
	if len(health) > 0 {
		p.print("\n")
	}
}

// ObjectStatus prints every item of one object. format is text, json or name.
func (p *Printer) ObjectStatus(s Status, items []feature.Item, format string) {
	switch format {
	case "json":
		p.encode(struct {
			Status
			Items []feature.Item `json:"items"`
		}{s, append([]feature.Item{}, items...)})
	case "name":
		for _, item := range items {
			p.print(Printable(item.Kind+"/"+item.Name), "\n")
		}
	default:
		p.print(p.styled(bold, Printable(s.Kind+"/"+s.Name)), ": ", s.counts(), "\n")
		if s.Attention != "" {
			p.print(p.styled(yellow, "attention"), ": ", Printable(s.Attention), "\n")
		}
		rows := [][]string{{"NAMESPACE", "NAME", "REVISION", "STATE", "REASON"}}
		for _, item := range items {
			rows = append(rows, []string{item.Namespace, item.Kind + "/" + item.Name, item.Revision, string(item.State), item.Reason})
		}
		if len(items) > 0 {
			p.print("\n")
			p.Table(rows)
		}
	}
}

func (p *Printer) encode(value any) {
	encoder := json.NewEncoder(p.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	p.fail(encoder.Encode(value))
}

// Table prints rows in columns, as kubectl does. The first row is the header. A
// column with no values is left out, and any other empty cell shows a dash, so
// that awk finds each value in the same field.
func (p *Printer) Table(rows [][]string) {
	var columns []int
	for i := range rows[0] {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[i] != "" }) {
			columns = append(columns, i)
		}
	}
	table := tabwriter.NewWriter(p.out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = cmp.Or(Printable(row[column]), "-")
		}
		_, err := fmt.Fprintln(table, strings.Join(cells, "\t"))
		p.fail(err)
	}
	p.fail(table.Flush())
}
