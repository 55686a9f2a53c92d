package wire

import (
	"slices"
)

// A table numbers a message's strings in the order of their first use.
type table struct {
	numbers map[string]uint64
	strings []string
}

// References below firstKnown need no table.
const (
	emptyString = iota
	newString
	firstKnown
)

// Text codes a string that is not expected to recur.
func Text[T ~string](c *Coder, s *T) {
	if !c.decoding {
		c.put(uint64(len(*s)))
		c.streams[streamText] = append(c.streams[streamText], *s...)
		return
	}
	size := c.get(streamMain)
	if size > uint64(len(c.text)) {
		c.Fail(errMalformed)
		return
	}
	*s, c.text = T(c.text[:size]), c.text[size:]
}

// Word codes a string from a small vocabulary, such as a plugin or a code.
func Word[T ~string](c *Coder, s *T) { intern(c, &c.words, s, false) }

// Words codes a list of words that is likely to be the same as the last one.
func Words(c *Coder, list *[]string) {
	same := slices.Equal(*list, c.lastWords)
	Bool(c, &same)
	if !same {
		List(c, list, Word[string])
		c.lastWords = *list
	} else if c.decoding {
		*list = c.lastWords
	}
}

// Name codes a string that recurs soon after its first use, such as a pod.
// It is referred to by its distance from the newest name, so that like
// stretches of a session give like bytes.
func Name(c *Coder, s *string) { intern(c, &c.names, s, true) }

func intern[T ~string](c *Coder, t *table, s *T, fromEnd bool) {
	if c.decoding {
		*s = T(t.decode(c, fromEnd))
	} else {
		t.encode(c, string(*s), fromEnd)
	}
}

func (t *table) encode(c *Coder, s string, fromEnd bool) {
	if s == "" {
		c.put(emptyString)
		return
	}
	switch number, known := t.numbers[s]; {
	case !known:
		if t.numbers == nil {
			t.numbers = map[string]uint64{}
		}
		t.numbers[s] = uint64(len(t.numbers))
		c.put(newString)
		Text(c, &s)
	case fromEnd:
		c.put(firstKnown + uint64(len(t.numbers)) - 1 - number)
	default:
		c.put(firstKnown + number)
	}
}

func (t *table) decode(c *Coder, fromEnd bool) (s string) {
	switch reference, count := c.get(streamMain), uint64(len(t.strings)); {
	case reference == emptyString:
	case reference == newString:
		Text(c, &s)
		t.strings = append(t.strings, s)
	case reference-firstKnown >= count:
		c.Fail(errMalformed)
	case fromEnd:
		s = t.strings[count-1-(reference-firstKnown)]
	default:
		s = t.strings[reference-firstKnown]
	}
	return s
}
