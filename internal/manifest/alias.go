package manifest

import (
	"regexp"
	"slices"
	"strings"
)

var anchorOrAlias = regexp.MustCompile(`(?:^|[\s\[{,:])([&*][\w-]+)`)

// maxOpenAnchors bounds the work per line. Beyond it, the innermost anchors are measured with the outer ones.
const maxOpenAnchors = 64

// An anchor spans part of the text, measured with aliases expanded.
type anchor struct {
	depth      int
	start, end int // end is 0 while it is open
}

// expandsPast estimates whether text is longer than limit bytes once its aliases
// are expanded. The YAML library limits the number of aliased values but not
// their length, so 50,000 aliases of a 1 MiB string would take 50 GiB.
//
// The estimate assumes that an anchor ends at its first use, or at the next line
// that is not indented further.
func expandsPast(text string, limit int) bool {
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") {
		return false
	}
	anchors := map[string]*anchor{}
	var open []*anchor
	size := 0
	for line := range strings.Lines(text) {
		depth := depthOf(line)
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' {
			open = closeAnchors(open, depth, size)
		}
		counted := 0
		for _, match := range anchorOrAlias.FindAllStringSubmatchIndex(line, -1) {
			size, counted = size+match[3]-counted, match[3]
			name := line[match[2]+1 : match[3]]
			if line[match[2]] == '&' {
				if len(open) < maxOpenAnchors {
					open = append(open, &anchor{depth: depth, start: size})
				}
				anchors[name] = open[len(open)-1]
			} else if a := anchors[name]; a != nil {
				if a.end == 0 {
					a.end = size
				}
				size += a.end - a.start
			}
			if size > limit {
				return true
			}
		}
		size += len(line) - counted
	}
	return false
}

func closeAnchors(open []*anchor, depth, size int) []*anchor {
	return slices.DeleteFunc(open, func(a *anchor) bool {
		if a.end == 0 && depth <= a.depth {
			a.end = size
		}
		return a.end != 0
	})
}

// depthOf returns twice a line's indentation, plus one for a list item. An item is
// then deeper than its parent's key, even where both have the same indentation.
func depthOf(line string) int {
	content := strings.TrimLeft(line, " ")
	depth := 2 * (len(line) - len(content))
	if strings.HasPrefix(content, "-") {
		depth++
	}
	return depth
}
