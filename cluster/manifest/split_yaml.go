package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
)

var (
	itemsLine = regexp.MustCompile(`^items:\s*(?:#.*)?$`)
	separator = regexp.MustCompile(`^---\s*(?:#.*)?$`)
	// What kubectl prints on standard error, which 2>&1 puts in the file.
	notice  = regexp.MustCompile(`^(?:Warning: |WARNING: |No resources found|[IWE]\d{4} \d\d:)`)
	failure = regexp.MustCompile(`^(?:Error from server|error: )`)
)

// split cuts the file into pieces. A document that starts as JSON may be
// followed by another with nothing between them.
func (s *scanner) split() error {
	for {
		var wasJSON bool
		var err error
		if !s.document.started {
			wasJSON, err = s.splitJSON()
		}
		if err == nil && !wasJSON {
			err = s.splitLine()
		}
		if errors.Is(err, io.EOF) {
			return s.endDocument()
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) splitLine() error {
	number := s.in.line
	line, err := s.in.takeLine()
	switch {
	case err != nil:
		return err
	case hasPrefix(line, " "):
	case hasPrefix(line, "---") && !separator.Match(line):
		return errorAt(number, `only a comment may follow "---" on its line`)
	case hasPrefix(line, "---") || notice.Match(line):
		return s.endDocument()
	case failure.Match(line):
		s.handler.Skipped(errorAt(number, "kubectl reported: %s", line))
		return s.endDocument()
	case hasPrefix(line, "==== START logs"):
		// kubectl cluster-info dump has the containers' logs between its lists.
		for err == nil && !bytes.Contains(line, []byte("==== END logs")) {
			line, err = s.in.takeLine()
		}
		return cmp.Or(s.endDocument(), err)
	case s.document.firstKey != "" && hasPrefix(line, s.document.firstKey):
		// Appending one kubectl output to another leaves no "---" between them.
		err = s.endDocument()
	}
	return cmp.Or(err, s.document.add(s, line, number))
}

func hasPrefix(line []byte, prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }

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

func (d *yamlDocument) add(to *scanner, line []byte, number int) error {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	if rest := bytes.TrimLeft(content, "\t "); len(rest) > 0 && rest[0] != '#' {
		if err := d.advance(to, content, indent); err != nil {
			return err
		}
		if d.stage == amongItems && d.managed(content, indent) {
			line = nil
		}
	} else if !d.started {
		return nil
	}
	part := [...]*piece{beforeItems: &d.head, amongItems: &d.item, afterItems: &d.tail}[d.stage]
	if part.text == nil {
		part.line = number
	}
	part.text = append(append(part.text, line...), '\n')
	if len(part.text) > maxPiece {
		return cmp.Or(d.head.notJSON, tooLarge(part.line))
	}
	return nil
}

// advance moves to the part of the document that a line of content is in.
func (d *yamlDocument) advance(to *scanner, content []byte, indent int) error {
	if !d.started {
		d.started, d.indent = true, indent
		for _, key := range [...]string{"apiVersion:", "kind:"} {
			if hasPrefix(content, key) {
				d.firstKey = key
			}
		}
	}
	switch dash := hasPrefix(content, "- ") || string(content) == "-"; {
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
		d.inMetadata, d.inManagedFields = string(content) == "metadata:" || string(content) == "- metadata:", false
	case depth == 2*step && content[0] != '-':
		d.inManagedFields = d.inMetadata && string(content) == "managedFields:"
	}
	return d.inManagedFields
}

func (d *yamlDocument) endItem(to *scanner) error {
	item := d.item
	item.isItem, d.item = true, piece{}
	return to.add(item)
}

func (s *scanner) endDocument() error {
	d := s.document
	s.document = yamlDocument{}
	switch {
	case !d.started:
		return nil
	case d.stage == beforeItems:
		return s.add(d.head)
	case d.stage == afterItems:
		return s.closeList(d.head, d.tail)
	}
	if err := d.endItem(s); err != nil {
		return err
	}
	return s.closeList(d.head)
}
