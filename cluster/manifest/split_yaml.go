package manifest

import (
	"bytes"
	"regexp"
)

var itemsLine = regexp.MustCompile(`^items:\s*(?:#.*)?\n$`)

type stage int

const (
	beforeItems stage = iota
	amongItems
	afterItems
)

// yamlDocument gathers the lines of one document. It passes on the entries of
// a top-level "items" in block style as they come, found by indentation alone.
type yamlDocument struct {
	// started is set from the first line that is neither blank nor a comment.
	started  bool
	indent   int
	firstKey string

	stage            stage
	head, item, tail piece
	// sawItems is set if the last line of content was "items:".
	sawItems   bool
	itemIndent int
	// inMetadata and inManagedFields say where in an item the last line was.
	inMetadata, inManagedFields bool
}

func (d *yamlDocument) repeatsFirstKey(content []byte) bool {
	return d.firstKey != "" && hasPrefix(content, d.firstKey)
}

func (d *yamlDocument) add(to receiver, line []byte, number int) error {
	indent := indentOf(line)
	content := line[indent:]
	if rest := bytes.TrimLeft(content, "\t "); rest[0] != '\n' && rest[0] != '#' {
		if err := d.advance(to, content, indent); err != nil {
			return err
		}
		if d.stage == amongItems && d.managed(content, indent) {
			line = newline
		}
	} else if !d.started {
		return nil
	} else if len(rest) == 1 {
		line = append(line[:indent], '\n')
	}
	part := [...]*piece{beforeItems: &d.head, amongItems: &d.item, afterItems: &d.tail}[d.stage]
	if part.text == nil {
		part.line = number
	}
	if part.text = append(part.text, line...); len(part.text) > maxPiece {
		return tooLarge(part.line)
	}
	return nil
}

// advance moves to the part of the document that a line of content is in.
func (d *yamlDocument) advance(to receiver, content []byte, indent int) error {
	if !d.started {
		d.started, d.indent = true, indent
		for _, key := range [...]string{"apiVersion:", "kind:"} {
			if hasPrefix(content, key) {
				d.firstKey = key
			}
		}
	}
	switch dash := isMarker(content, "-"); {
	case d.stage == beforeItems && d.sawItems && dash:
		d.stage, d.itemIndent = amongItems, indent
		return to.openList(d.head)
	case d.stage == beforeItems:
		d.sawItems = indent == d.indent && itemsLine.Match(content)
	case d.stage == amongItems && dash && indent == d.itemIndent:
		return d.endItem(to)
	case d.stage == amongItems && indent <= d.indent && content[0] != '\t':
		d.stage = afterItems
		return d.endItem(to)
	}
	return nil
}

// managed reports whether a line of an item is within its managedFields, as
// kubectl indents them. They are half of such a dump and never read.
func (d *yamlDocument) managed(content []byte, indent int) bool {
	const step = len("- ")
	switch depth := indent - d.itemIndent; {
	case depth <= step:
		d.inMetadata, d.inManagedFields = string(content) == "metadata:\n" || string(content) == "- metadata:\n", false
	case depth == 2*step && content[0] != '-':
		d.inManagedFields = d.inMetadata && string(content) == "managedFields:\n"
	}
	return d.inManagedFields
}

func (d *yamlDocument) endItem(to receiver) error {
	item := d.item
	item.isItem, d.item = true, piece{}
	return to.add(item)
}

func (d *yamlDocument) end(to receiver) error {
	switch {
	case !d.started:
		return nil
	case d.stage == beforeItems:
		return to.add(d.head)
	case d.stage == afterItems:
		return to.closeList(d.head, d.tail)
	}
	if err := d.endItem(to); err != nil {
		return err
	}
	return to.closeList(d.head)
}
