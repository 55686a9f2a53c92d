package pane

import "github.com/vcdebug/vcdebug/tui/draw"

// Column returns a column that is never cut.
func Column(name string) draw.Column { return draw.Column{Title: draw.Dim.Text(name)} }

// Shrinking returns a column that may be cut to a width.
func Shrinking(name string, least int) draw.Column {
	return draw.Column{Title: draw.Dim.Text(name), Shrink: least}
}

func figure(name string) draw.Column { return draw.Column{Title: draw.Dim.Text(name), Right: true} }

func optional(c draw.Column) draw.Column {
	c.Optional = true
	return c
}

func from(width int, c draw.Column) draw.Column {
	c.From = width
	return c
}
