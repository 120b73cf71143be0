// Package message formats the lists and counts in what Graft tells people.
package message

import (
	"fmt"
	"strings"
)

// List joins the first limit items with sep, and counts the rest: "a, b and 3 more".
func List(items []string, sep string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, sep)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], sep), len(items)-limit)
}

// Count puts n before the words that agree with it: "1 pod is", "2 pods are".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
