package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// splitJSON reads one JSON value, passing on the entries of an array or of a
// top-level "items" as they come. It only matches brackets: the pieces are
// checked when they are parsed.
func (s *splitter) splitJSON() error {
	first, err := s.skipSpace()
	if err != nil {
		return err
	}
	whole := jsonValue{piece: piece{line: s.line, isJSON: true}, stopAtItems: true}
	if first == '[' {
		whole.text = []byte("{}")
		if err := s.splitItems(whole.piece); err != nil {
			return err
		}
		return s.to.closeList(piece{text: []byte("[]"), line: whole.line, isJSON: true})
	}
	if err := s.readJSON(&whole); err != nil {
		return err
	}
	if whole.depth == 0 {
		return s.to.add(whole.piece)
	}
	head := whole.piece
	head.text = append(slices.Clip(head.text), "[]}"...)
	if err := s.splitItems(head); err != nil {
		return err
	}
	whole.text, whole.stopAtItems = append(whole.text, "[]"...), false
	if err := s.readJSON(&whole); err != nil {
		return err
	}
	return s.to.closeList(whole.piece)
}

// splitItems reads the array that comes next.
func (s *splitter) splitItems(head piece) error {
	if err := s.to.openList(head); err != nil {
		return err
	}
	_, _ = s.in.Discard(len("[")) // The byte is buffered.
	for {
		next, err := s.skipSpace()
		switch {
		case errors.Is(err, io.EOF):
			return cutShort(head.line)
		case err != nil:
			return err
		case next == ']':
			_, err = s.in.Discard(1)
			return err
		case next == ',':
			_, err = s.in.Discard(1)
		case next == '{':
			item := jsonValue{piece: piece{line: s.line, isJSON: true, isItem: true}}
			if err = s.readJSON(&item); err == nil {
				err = s.to.add(item.piece)
			}
		default:
			err = errorAt(s.line, "not valid JSON: found %q where an object of the list should start", next)
		}
		if err != nil {
			return err
		}
	}
}

func cutShort(line int) error {
	return errorAt(line, "the JSON that starts here never ends: is the file cut short, or a quote or bracket missing?")
}

// skipSpace returns the next byte that is not white space, leaving it unread.
func (s *splitter) skipSpace() (byte, error) {
	for {
		c, err := s.in.ReadByte()
		switch {
		case err != nil:
			return 0, err
		case c == '\n':
			s.line++
		case !isSpace(c):
			return c, s.in.UnreadByte()
		}
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// jsonValue is an object being read.
type jsonValue struct {
	piece
	// stopAtItems makes reading pause before the array of the key "items".
	stopAtItems      bool
	depth            int
	inString, escape bool
}

func (s *splitter) readJSON(v *jsonValue) error {
	for {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
			return cutShort(v.line)
		} else if err != nil {
			return err
		}
		chunk, _ := s.in.Peek(s.in.Buffered()) // The bytes are buffered.
		n, stopped := v.scan(chunk)
		v.text = append(v.text, chunk[:n]...)
		s.line += bytes.Count(chunk[:n], newline)
		_, _ = s.in.Discard(n)
		switch {
		case v.depth > maxNesting:
			return errorAt(s.line, "nested more than %d deep", maxNesting)
		case len(v.text) > maxPiece:
			return tooLarge(v.line)
		case stopped:
			return nil
		}
	}
}

// scan returns how much of chunk belongs to v, and whether reading stops there.
func (v *jsonValue) scan(chunk []byte) (int, bool) {
	for i, c := range chunk {
		switch {
		case v.escape:
			v.escape = false
		case v.inString:
			v.inString, v.escape = c != '"', c == '\\'
		case c == '"':
			v.inString = true
		case c == '[' && v.depth == 1 && v.stopAtItems && followsItemsKey(v.text, chunk[:i]):
			return i, true
		case c == '{' || c == '[':
			v.depth++
		case c == '}' || c == ']':
			if v.depth--; v.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(chunk), false
}

func followsItemsKey(earlier, chunk []byte) bool {
	const enough = 64
	before := slices.Concat(earlier[max(len(earlier)-enough, 0):], chunk[max(len(chunk)-enough, 0):])
	return bytes.HasSuffix(bytes.TrimRight(before, ": \t\r\n"), []byte(`"items"`))
}
