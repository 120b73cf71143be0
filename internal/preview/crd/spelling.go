package crd

import "strings"

// Resembles reports whether written differs from known only in letter case and
// one typo, or two typos in a long name.
func Resembles(written, known string) bool {
	typos := 1
	if len(known) > 12 {
		typos = 2
	}
	return within(strings.ToLower(written), strings.ToLower(known), typos)
}

// within reports whether a and b are at most so many typos apart. A typo adds,
// drops or changes a letter, or swaps two.
func within(a, b string, typos int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= typos
	}
	if typos == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return within(a[1:], b, typos-1) || within(a, b[1:], typos-1) || within(a[1:], b[1:], typos-1) ||
		swapped && within(a[2:], b[2:], typos-1)
}
