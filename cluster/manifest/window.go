package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

var newline = []byte("\n")

// A window holds the text that has been read and not yet taken, so that a
// piece knows its line and what fails as JSON can be read again as YAML.
type window struct {
	source io.Reader
	text   []byte
	// line is the one on which text starts.
	line int
}

// fill reads on. What was taken before stays valid.
func (w *window) fill() error {
	if len(w.text) > maxPiece {
		return tooLarge(w.line)
	}
	held := len(w.text)
	if held == cap(w.text) {
		w.text = slices.Grow(w.text, 64<<10)
	}
	n, err := io.ReadAtLeast(w.source, w.text[held:cap(w.text)], 1)
	w.text = w.text[:held+n]
	if at := bytes.IndexByte(w.text[held:], 0); at >= 0 {
		return errorAt(w.lineAt(held+at), "this is binary, UTF-32, or UTF-16 without a byte-order mark; "+
			"save text as UTF-8, unpack an archive, and open a trace with --trace")
	}
	return err
}

func tooLarge(line int) error {
	return errorAt(line, "the object or document that starts here is larger than %d MiB", maxPiece>>20)
}

func (w *window) lineAt(offset int) int { return w.line + bytes.Count(w.text[:offset], newline) }

func (w *window) take(n int) []byte {
	taken := w.text[:n:n]
	w.line, w.text = w.lineAt(n), w.text[n:]
	return taken
}

// skip returns the first byte from an offset on that is not among the given
// ones, and its offset. It takes nothing.
func (w *window) skip(offset int, these string) (byte, int, error) {
	for ; ; offset++ {
		if offset == len(w.text) {
			if err := w.fill(); err != nil {
				return 0, offset, err
			}
		}
		if c := w.text[offset]; strings.IndexByte(these, c) < 0 {
			return c, offset, nil
		}
	}
}

// takeLine returns the next line without its line break.
func (w *window) takeLine() ([]byte, error) {
	for searched := 0; ; {
		if at := bytes.IndexByte(w.text[searched:], '\n'); at >= 0 {
			return bytes.TrimRight(w.take(searched+at+1), "\r\n"), nil
		}
		searched = len(w.text)
		err := w.fill()
		if errors.Is(err, io.EOF) && searched > 0 {
			return bytes.TrimRight(w.take(searched), "\r"), nil
		}
		if err != nil {
			return nil, err
		}
	}
}
