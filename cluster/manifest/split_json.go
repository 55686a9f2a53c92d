package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const whiteSpace = " \t\r\n"

// newTokenizer accepts what kubectl does. A name that is given twice is judged when its object is decoded.
func newTokenizer(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// A member is where the name and the value of a field lie in the text of their object.
type member struct{ name, value span }

type span struct{ from, to int32 }

func (s span) in(text []byte) []byte { return text[s.from:s.to] }

// jsonSplitter reads one top-level value. It passes on the entries of an array,
// or of an object's "items", as they come.
type jsonSplitter struct {
	*scanner
	tokens *jsontext.Decoder
	// Of the value's text, the decoder has been served so much, and so much has been taken.
	served, taken int
	// failure is why there is no more text to serve.
	failure error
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
	j.tokens = newTokenizer(j)
	whole := piece{line: s.in.line, isJSON: true}
	if first == '[' {
		err = j.splitItems(&whole)
	} else {
		err = j.readMembers(&whole, 0, true)
	}
	isList := j.taken > 0
	syntax, invalid := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return false, errorAt(whole.line, "the JSON that starts here never ends: is the file cut short, or a quote or bracket missing?")
	case invalid && isList:
		// The empty list stands for the items that have been passed on.
		notJSON := errorAt(j.in.lineAt(int(syntax.ByteOffset)-j.taken), "not valid JSON: %w", syntax.Err)
		head := piece{text: append(whole.text, "[]"...), line: whole.line, notJSON: notJSON}
		s.document = yamlDocument{started: true, stage: afterItems, head: head}
		return false, nil
	case invalid:
		return false, nil
	case errors.Is(err, j.failure) && err != nil:
		return false, j.failure
	case err != nil:
		return false, err
	}
	whole.text = append(whole.text, j.take(j.offset())...)
	if isList {
		return true, s.closeList(whole)
	}
	return true, s.add(whole)
}

func (j *jsonSplitter) Read(p []byte) (int, error) {
	if j.served-j.taken == len(j.in.text) {
		if j.failure = j.in.fill(); j.failure != nil {
			return 0, j.failure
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
	_, err := j.tokens.ReadToken()
	for err == nil {
		// A fault comes out when the entry is read.
		if next := j.tokens.PeekKind(); next == '}' || next == ']' {
			_, err = j.tokens.ReadToken()
			break
		}
		err = readEntry()
	}
	return err
}

// readMembers reads an object whose text starts at an offset in the window. Only the outermost
// has its items passed on. One with an escape in a name gets no members, and is read as a tree.
func (j *jsonSplitter) readMembers(object *piece, start int, outermost bool) error {
	const usual = 5
	members, escaped := make([]member, 0, usual), false
	// The text before a list's items has moved from the window to the list.
	here := func() int32 { return int32(len(object.text) + j.offset() - start) }
	err := j.each(func() error {
		name, err := j.tokens.ReadValue()
		if err != nil {
			return err
		}
		m := member{name: span{here() - int32(len(name)) + 1, here() - 1}}
		escaped = escaped || bytes.IndexByte(name, '\\') >= 0
		if outermost && string(name) == `"items"` && j.tokens.PeekKind() == '[' {
			_, at := j.next()
			m.value.from = int32(len(object.text) + at)
			err = j.splitItems(object)
		} else {
			var value []byte
			value, err = j.tokens.ReadValue()
			m.value.from = here() - int32(len(value))
		}
		m.value.to = here()
		members = append(members, m)
		return err
	})
	if !escaped {
		object.members = members
	}
	return err
}

// splitItems passes on the entries of the array that comes next. The text
// before the first becomes the list's.
func (j *jsonSplitter) splitItems(list *piece) error {
	opened := false
	return j.each(func() (err error) {
		first, start := j.next()
		item := piece{isJSON: true, isItem: true}
		if first == '{' {
			err = j.readMembers(&item, start, false)
		} else {
			_, err = j.tokens.ReadValue()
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
