package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/preview"
)

// Explanations prints a section for each object. live says whether there was a cluster to compare with.
func (p *Printer) Explanations(explanations []*preview.Explanation, live bool) {
	for i, e := range explanations {
		if i > 0 {
			p.print("\n")
		}
		p.print(p.styled(bold, Printable(e.String())))
		if change := changeOf(e, live); change != "" {
			p.print(": ", change)
		}
		p.print("\n")
		p.printFindings(e, "  ")
		if e.Pod != nil {
			p.print("  ", p.styled(bold, "a new pod, "+Printable(e.Pod.Name())), "\n")
			p.printFindings(e.Pod, "    ")
		}
		p.printHunks("  ", p.changes(e))
	}
}

func changeOf(e *preview.Explanation, live bool) string {
	switch {
	case e.Err != nil:
		return ""
	case e.Removed, e.Live != nil && e.Effect() == feature.Deleted:
		return "would be deleted"
	case e.Live == nil && (live || e.Generated):
		return "would be created"
	case e.Live != nil && e.Effect() == feature.Rewritten:
		return "would be changed"
	case e.Live != nil && e.Origin != "":
		return "unchanged"
	default:
		return ""
	}
}

func (p *Printer) printFindings(e *preview.Explanation, indent string) {
	for _, f := range e.Findings {
		answer := p.styled(faint, "no ")
		if f.Applies {
			answer = p.styled(green, "yes")
		}
		p.print(indent, answer, "  ", Printable(f.Rule+": "+f.Summary), "\n")
		for _, detail := range f.Details {
			p.print(indent, "       ", Printable(detail), "\n")
		}
	}
	for _, unknown := range e.Unknown {
		p.print(indent, p.styled(yellow, "?  "), "  ", unknown, "\n")
	}
	for _, warning := range warningsOf(e) {
		p.print(indent, p.styled(yellow, "warning"), ": ", Printable(warning), "\n")
	}
	switch {
	case e.Err != nil:
		p.print(indent, p.styled(red, "refused"), ": ", Printable(strings.ReplaceAll(e.Err.Error(), "\n ", "")), "\n")
	case len(e.Findings) == 0 && len(e.Unknown) == 0 && e.Pod == nil && !e.Generated && !e.Removed:
		p.print(indent, "no rule bears on it\n")
	}
}

func warningsOf(e *preview.Explanation) []string {
	if e.Updates == "" {
		return e.Warnings
	}
	return append(slices.Clone(e.Warnings), "taken as an update of "+e.Updates)
}

// Printable replaces control characters, so that text from a cluster cannot add
// lines or send commands to the terminal.
func Printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}

// changes compares with the live object.
func (p *Printer) changes(e *preview.Explanation) []string {
	if e.Live == nil || e.Err != nil || !e.Changed() {
		return nil
	}
	return hunks(p.yaml(preview.WithoutBookkeeping(e.Live)), p.yaml(preview.WithoutBookkeeping(e.Object)))
}

type explanationJSON struct {
	identity
	Change   string            `json:"change,omitempty"`
	Diff     []string          `json:"diff,omitempty"`
	Denial   string            `json:"refusal,omitempty"`
	Warnings []string          `json:"warnings,omitempty"`
	Findings []feature.Finding `json:"findings"`
	Unknown  []string          `json:"unknown,omitempty"`
	Pod      *explanationJSON  `json:"pod,omitempty"`
}

// ExplanationsJSON prints the same as Explanations, as a JSON array.
func (p *Printer) ExplanationsJSON(explanations []*preview.Explanation, live bool) {
	all := []*explanationJSON{}
	for _, e := range explanations {
		all = append(all, p.asJSON(e, live))
	}
	p.print(p.json(jsondoc.Encode(all), "", "  "), "\n")
}

func (p *Printer) asJSON(e *preview.Explanation, live bool) *explanationJSON {
	out := &explanationJSON{
		identity: identityOf(e.Result), Change: changeOf(e, live), Diff: p.changes(e),
		Warnings: warningsOf(e), Unknown: e.Unknown, Findings: append([]feature.Finding{}, e.Findings...),
	}
	if e.Err != nil {
		out.Denial = e.Err.Error()
	}
	if e.Pod != nil {
		out.Pod = p.asJSON(e.Pod, false)
	}
	return out
}
