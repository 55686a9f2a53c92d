package wire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// Extension returns the coder for the fields that extension n, from 1 up, added
// to the format. Each extension has streams and strings of its own at the end
// of the message, so a reader that does not know it need not know how to pass
// over it. One that is absent decodes as zeros, and one of only zeros is left out.
//
// Within a later extension, n is that one: its readers know both.
func (c *Coder) Extension(n uint64) *Coder {
	if n <= c.number {
		return c
	}
	base := c
	if c.base != nil {
		base = c.base
	}
	at, found := slices.BinarySearchFunc(base.extensions, n, func(e *Coder, n uint64) int { return cmp.Compare(e.number, n) })
	if !found {
		base.extensions = slices.Insert(base.extensions, at, &Coder{decoding: c.decoding, absent: c.decoding, base: base, number: n})
	}
	base.extensions[at].known = true
	return base.extensions[at]
}

// Skipped reports whether the message has an extension that was not asked for.
func (c *Coder) Skipped() bool {
	return slices.ContainsFunc(c.extensions, func(e *Coder) bool { return !e.known })
}

// maxExtensions bounds what a message can make its reader allocate for them.
const maxExtensions = 1 << 10

// readExtensions takes the rest of a message. Their numbers must ascend.
func (c *Coder) readExtensions(rest []byte) {
	for last := uint64(0); len(rest) > 0 && c.err == nil; {
		number, n := binary.Uvarint(rest)
		if n <= 0 || number <= last || number > maxExtensions {
			c.Fail(errMalformed)
			return
		}
		e := &Coder{decoding: true, base: c, number: number}
		rest, last = e.readStreams(rest[n:]), number
		c.extensions = append(c.extensions, e)
	}
}

func (c *Coder) appendExtensions(message []byte) []byte {
	for _, e := range c.extensions {
		// A float of zero is a 1 in its stream.
		if len(bytes.Trim(e.streams[streamMain], "\x00"))+len(bytes.Trim(e.streams[streamNumbers], "\x01")) > 0 {
			message = e.appendStreams(binary.AppendUvarint(message, e.number))
		}
	}
	return message
}
