package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// patched applies hunks, checking each header and each line that they quote.
func patched(before string, lines []string) (string, error) {
	old := slices.Collect(strings.Lines(before))
	var out []string
	var at, oldEnd, newEnd int
	for _, line := range lines {
		if line[0] == '@' {
			var oldStart, oldCount, newStart, newCount int
			if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d,%d @@", &oldStart, &oldCount, &newStart, &newCount); err != nil || at != oldEnd || len(out) != newEnd {
				return "", fmt.Errorf("bad hunk before or at %q", line)
			}
			oldStart, newStart = oldStart-min(oldCount, 1), newStart-min(newCount, 1)
			out, at = append(out, old[at:oldStart]...), oldStart
			oldEnd, newEnd = oldStart+oldCount, newStart+newCount
			continue
		}
		if line[0] != '+' {
			if old[at] != line[1:]+"\n" {
				return "", fmt.Errorf("line %d is not %q", at+1, line)
			}
			at++
		}
		if line[0] != '-' {
			out = append(out, line[1:]+"\n")
		}
	}
	if at != oldEnd || len(out) != newEnd {
		return "", fmt.Errorf("the last hunk ends at %d and %d", at, len(out))
	}
	return strings.Join(append(out, old[at:]...), ""), nil
}

func TestHunksTurnOneTextIntoTheOther(t *testing.T) {
	for seed := range uint64(1000) {
		r := rand.New(rand.NewPCG(seed, 0))
		length := r.IntN(60)
		if seed == 0 {
			length = 5000 // past maxCells
		}
		var before, after strings.Builder
		changes := 0
		for range length {
			line, fate := fmt.Sprintln(r.IntN(5)), r.IntN(12)
			if fate != 0 {
				before.WriteString(line)
			}
			if fate != 1 {
				after.WriteString(line)
			}
			if fate < 2 {
				changes++
			}
		}
		lines := hunks(before.String(), after.String())
		if got, err := patched(before.String(), lines); err != nil || got != after.String() {
			t.Fatalf("seed %d: %v\n%s", seed, err, strings.Join(lines, "\n"))
		}
		edits := slices.DeleteFunc(lines, func(line string) bool { return line[0] == ' ' || line[0] == '@' })
		if seed > 0 && len(edits) > changes {
			t.Fatalf("seed %d: %d edits for %d changes", seed, len(edits), changes)
		}
	}
}

func TestColourOnlyWhenAskedFor(t *testing.T) {
	for color, want := range map[bool]string{false: "+a\n b\n", true: "\x1b[32m+a\x1b[0m\n b\n"} {
		var out bytes.Buffer
		p := NewPrinter(&out, color)
		p.printHunks("", []string{"+a", " b"})
		if err := p.Flush(); err != nil || out.String() != want {
			t.Errorf("color %t: got %q, %v", color, out.String(), err)
		}
	}
}
