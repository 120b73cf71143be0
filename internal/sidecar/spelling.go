package sidecar

import (
	"maps"
	"slices"
	"strings"
)

// nearMiss returns the known field that an unknown one is probably a misspelling
// of, or "". Case, '-' and '_' do not count. Beyond those a long name may be
// two edits away, a short one one edit, and a name like "env" none.
func nearMiss[T any](unknown string, known map[string]T) (meant string) {
	normal := func(name string) string { return strings.ToLower(separators.Replace(name)) }
	unknown = normal(unknown)
	fewest := 3
	for _, name := range slices.Sorted(maps.Keys(known)) {
		allowed := min(len(name)/4, 2)
		if len(unknown) > len(name)+allowed {
			continue
		}
		if edits := editDistance(unknown, normal(name)); edits <= allowed && edits < fewest {
			meant, fewest = name, edits
		}
	}
	return meant
}

var separators = strings.NewReplacer("-", "", "_", "")

// editDistance counts the letters to add, remove, replace or swap with a neighbour to turn a into b.
func editDistance(a, b string) int {
	// d[i][j] is the distance between a[:i] and b[:j].
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
