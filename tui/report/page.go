// Package report writes the answers of package inspect as text for a person.
//
// Every string of an answer passes through [text.Safe]. Write errors are left
// to the writer, which is expected to keep its first.
package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Options says how much to write.
type Options struct {
	// Verbose adds every fact, and the tables of holders and nodes.
	Verbose bool
	// Wide adds columns to a list, and cuts none to the terminal's width.
	Wide bool
}

// widestProse is the width to which prose is wrapped on a wider terminal.
const widestProse = 100

// A page writes blocks of text with one blank line between them.
type page struct {
	Terminal
	Options
	w io.Writer
	// written is set once there is a line, and gap if a blank one is due.
	written, gap bool
}

func newPage(w io.Writer, term Terminal, o Options) *page {
	return &page{Terminal: term.Wrapping(), Options: o, w: w}
}

// block starts a new block, if anything follows.
func (p *page) block() { p.gap = p.written }

// line writes what is already safe and laid out.
func (p *page) line(s string) {
	if p.gap {
		fmt.Fprintln(p.w)
	}
	p.written, p.gap = true, false
	fmt.Fprintln(p.w, s)
}

// hang writes prefix and then s, made safe and wrapped.
func (p *page) hang(prefix, s string) { p.hangSafe(prefix, text.Safe(s)) }

func (p *page) hangSafe(prefix, s string) { p.line(Hang(prefix, s, min(p.Width, widestProse))) }

func (p *page) heading(title string) {
	p.block()
	p.hangSafe("", p.Bold(text.Safe(title)))
}

func (p *page) table(t *Table) {
	if t.Len() > 0 {
		p.line(strings.TrimSuffix(t.Render(p.Terminal), "\n"))
	}
}

// section writes a table as a block, under its title if it has one. An empty table has no heading.
func (p *page) section(title string, t *Table) {
	p.block()
	if title != "" && t.Len() > 0 {
		p.heading(title)
	}
	p.table(t)
}

// addRow adds cells, made safe, to a table.
func addRow(t *Table, cells ...string) {
	for i, cell := range cells {
		cells[i] = text.Safe(cell)
	}
	t.Add(cells...)
}

// Source writes the line that says where the facts came from, the source's
// warnings, and a blank line.
func Source(w io.Writer, term Terminal, line string, warnings []string) {
	p := newPage(w, term, Options{})
	p.hangSafe("", p.Dim(text.Safe(line)))
	for _, warning := range warnings {
		p.hangSafe(p.Warn("Warning:")+" ", text.SafeLines(warning))
	}
	p.line("")
}

// shown returns the first limit items, or all of them if p is verbose.
func shown[T any](p *page, items []T, limit int) []T {
	if p.Verbose {
		return items
	}
	return lists.First(items, limit)
}

// stretches cuts items wherever one is not like the one before it.
func stretches[T any](items []T, alike func(a, b T) bool) (all [][]T) {
	for i, item := range items {
		if i == 0 || !alike(items[i-1], item) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], item)
	}
	return all
}

// more says how many of all the items a brief answer has left out, if any.
func (p *page) more(indent string, all, limit int) {
	if all > limit && !p.Verbose {
		p.hang(indent, fmt.Sprintf("and %d more; -v lists them", all-limit))
	}
}

// notes writes a block of notes.
func (p *page) notes(notes ...string) {
	p.block()
	for _, note := range notes {
		p.hang(p.Warn("Note:")+" ", note)
	}
}

// rows writes a table of one line a row, and if p is verbose the rows' details below them.
func (p *page) rows(t *Table, term Terminal, indent string, details []string) {
	lines := strings.Split(t.Render(term), "\n")
	p.line(lines[0])
	for i, detail := range details {
		p.line(lines[i+1])
		if p.Verbose {
			p.hang(indent, detail)
		}
	}
}
