// Package report prints what package preview finds.
package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/manifest"
)

// A style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A Printer buffers its output, and keeps its first error for Flush.
type Printer struct {
	out   *bufio.Writer
	color bool
	err   error
}

// NewPrinter returns a printer that writes to out.
func NewPrinter(out io.Writer, color bool) *Printer {
	return &Printer{out: bufio.NewWriter(out), color: color}
}

// Flush ends the output, and reports whether all of it was written.
func (p *Printer) Flush() error {
	p.fail(p.out.Flush())
	return p.err
}

func (p *Printer) fail(err error) {
	if p.err == nil && err != nil {
		p.err = fmt.Errorf("print: %w", err)
	}
}

func (p *Printer) print(parts ...string) {
	for _, part := range parts {
		_, err := p.out.WriteString(part)
		p.fail(err)
	}
}

func (p *Printer) styled(s style, text string) string {
	if !p.color || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// yaml returns "" for no object.
func (p *Printer) yaml(object jsondoc.Raw) string {
	if object == nil {
		return ""
	}
	text, err := manifest.YAML(object)
	p.fail(err)
	return string(text)
}

// json formats a value with sorted keys and the shortest escapes, on one line if indent is "".
func (p *Printer) json(value jsondoc.Raw, prefix, indent string) string {
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	p.fail(decoder.Decode(&decoded))
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	p.fail(encoder.Encode(decoded))
	return string(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
}

var diffStyles = map[byte]style{'@': cyan, '-': red, '+': green}

func (p *Printer) printHunks(indent string, lines []string) {
	for _, line := range lines {
		p.print(indent, p.styled(diffStyles[line[0]], line), "\n")
	}
}
