package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

const whiteSpace = " \t\r\n"

// jsonSplitter reads one top-level value. It passes on the entries of an array,
// or of an object's "items", as they come.
type jsonSplitter struct {
	*scanner
	tokens *json.Decoder
	// Of the value's text, the decoder has been served so much, and so much has been taken.
	served, taken int
}

// splitJSON reads a value if one comes next. As in kubectl, what is not JSON is left to YAML.
func (s *scanner) splitJSON() (found bool, err error) {
	first, at, err := s.in.skip(0, whiteSpace)
	if err != nil {
		return false, err
	}
	// The indentation stays, since YAML needs it.
	s.in.take(bytes.LastIndexByte(s.in.text[:at], '\n') + 1)
	if first != '{' && first != '[' {
		return false, nil
	}
	j := &jsonSplitter{scanner: s}
	j.tokens = json.NewDecoder(j)
	whole := piece{line: s.in.line, isJSON: true}
	if first == '[' {
		err = j.splitItems(&whole)
	} else {
		err = j.readMembers(&whole)
	}
	isList := j.taken > 0
	_, invalid := errors.AsType[*json.SyntaxError](err)
	switch {
	case invalid && isList:
		// The empty list stands for the items that have been passed on.
		head := piece{text: append(whole.text, "[]"...), line: whole.line, notJSON: j.locate(err)}
		s.document = yamlDocument{started: true, stage: afterItems, head: head}
		return false, nil
	case invalid:
		return false, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return false, errorAt(whole.line, "the JSON that starts here never ends: is the file cut short, or a quote or bracket missing?")
	case err != nil:
		return false, err
	}
	whole.text = append(whole.text, j.take(j.offset())...)
	if isList {
		return true, s.closeList(whole)
	}
	return true, s.add(whole)
}

// locate finds the line of a syntax error, whose offset counts from no fixed place.
func (j *jsonSplitter) locate(err error) error {
	_, at, _ := j.in.skip(j.offset(), whiteSpace+",:")
	if inner, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(j.in.text[at:])).Decode(new(Ignored))); ok {
		at += int(inner.Offset) - 1
	}
	return errorAt(j.in.lineAt(at), "not valid JSON: %w", err)
}

func (j *jsonSplitter) Read(p []byte) (int, error) {
	if j.served-j.taken == len(j.in.text) {
		if err := j.in.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, j.in.text[j.served-j.taken:])
	j.served += n
	return n, nil
}

// offset returns the decoder's place in the window.
func (j *jsonSplitter) offset() int { return int(j.tokens.InputOffset()) - j.taken }

func (j *jsonSplitter) take(n int) []byte {
	j.taken += n
	return j.in.take(n)
}

// next returns the first byte of the value that the decoder comes to, and its offset.
func (j *jsonSplitter) next() (byte, int) {
	first, at, _ := j.in.skip(j.offset(), whiteSpace+",:") // The decoder meets the same error.
	return first, at
}

// each reads an object or an array, with one call for each entry.
func (j *jsonSplitter) each(readEntry func() error) error {
	_, err := j.tokens.Token()
	for err == nil && j.tokens.More() {
		err = readEntry()
	}
	if err == nil {
		_, err = j.tokens.Token()
	}
	return err
}

func (j *jsonSplitter) readMembers(object *piece) error {
	object.members = map[string]json.RawMessage{}
	return j.each(func() error {
		token, err := j.tokens.Token()
		if err != nil {
			return err
		}
		key := token.(string) // The decoder allows nothing else here.
		var value json.RawMessage
		if first, _ := j.next(); key == "items" && first == '[' {
			value, err = []byte("[]"), j.splitItems(object)
		} else {
			err = j.tokens.Decode(&value)
		}
		object.members[key] = value
		return err
	})
}

// splitItems passes on the entries of the array that comes next. The text
// before the first becomes the list's.
func (j *jsonSplitter) splitItems(list *piece) error {
	opened := false
	return j.each(func() (err error) {
		first, start := j.next()
		item := piece{isJSON: true, isItem: true}
		if first == '{' {
			err = j.tokens.Decode(&item.members)
		} else {
			err = j.tokens.Decode(new(Ignored))
		}
		if err != nil {
			return err
		}
		before := j.take(start)
		item.line = j.in.line
		item.text = j.take(j.offset())
		if !opened {
			opened, list.text = true, append(list.text, before...)
			head := *list
			head.text = slices.Concat(list.text, []byte("]}"))
			err = j.openList(head)
		}
		return cmp.Or(err, j.add(item))
	})
}
