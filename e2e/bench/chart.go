package main

import (
	"fmt"
	"html"
	"strings"
)

// A bar is one figure in the chart: Graft's, or one to compare it with.
type bar struct {
	label   string
	value   float64
	isGraft bool
}

// chart draws the times of a create and the memory as an SVG. It has no
// background, and its colours have enough contrast on both white and black.
func (r *report) chart() []byte {
	const (
		width, labelWidth, longestBar, lineHeight = 760, 290, 390, 26
		grey, blue                                = "#737d8c", "#2f81f7"
	)
	var shapes strings.Builder
	y := 0
	panel := func(title, format string, bars []bar) {
		y += lineHeight
		fmt.Fprintf(&shapes, `<text x="8" y="%d" font-size="16" font-weight="bold">%s</text>`+"\n", y, title)
		y += lineHeight / 4
		largest := 0.0
		for _, b := range bars {
			largest = max(largest, b.value)
		}
		for _, b := range bars {
			y += lineHeight
			length, colour := longestBar*b.value/largest, grey
			if b.isGraft {
				colour = blue
			}
			fmt.Fprintf(&shapes, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-10, y, html.EscapeString(b.label))
			fmt.Fprintf(&shapes, `<rect x="%d" y="%d" width="%.0f" height="18" rx="2" fill="%s"/>`, labelWidth, y-14, length, colour)
			fmt.Fprintf(&shapes, `<text x="%.0f" y="%d">%s</text>`+"\n", labelWidth+length+8, y, fmt.Sprintf(format, b.value))
		}
		y += lineHeight / 2
	}
	panel("Median time to create a pod with a sidecar", "%.1f ms", r.createTimes)
	panel("Memory of the leader", "%.0f MiB", append(r.memory, bar{label: "The shipped limit", value: 256}))
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="14" fill="%s">
%s</svg>
`, width, y, grey, shapes.String())
}
