package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var newline = []byte("\n")

// A window holds the text that has been read and not yet taken, so that a
// piece knows its line and what fails as JSON can be read again as YAML.
type window struct {
	source io.Reader
	// err stays, so that whoever peeks may leave it to the next read.
	err  error
	text []byte
	// line is the one on which text starts.
	line int
}

// fill reads on. What was taken before stays valid.
func (w *window) fill() error {
	held := len(w.text)
	if held > maxPiece {
		return tooLarge(w.line)
	}
	if w.err != nil {
		return w.err
	}
	if held == cap(w.text) {
		w.text = slices.Grow(w.text, 64<<10)
	}
	var n int
	n, w.err = io.ReadAtLeast(w.source, w.text[held:cap(w.text)], 1)
	w.text = w.text[:held+n]
	if at := bytes.IndexByte(w.text[held:], 0); at >= 0 {
		w.err = errorAt(w.lineAt(held+at), "this is binary, UTF-32, or UTF-16 without a byte-order mark; "+
			"save text as UTF-8, unpack an archive, and open a trace with --trace")
		w.text = w.text[:held]
	}
	return w.err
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

// takeLine returns the next line without its line break, which in YAML is LF, CRLF or CR.
func (w *window) takeLine() ([]byte, error) {
	end := 0
	for {
		if at := bytes.IndexAny(w.text[end:], "\r\n"); at >= 0 {
			end += at
			break
		}
		end = len(w.text)
		if err := w.fill(); errors.Is(err, io.EOF) && end > 0 {
			return w.take(end), nil
		} else if err != nil {
			return nil, err
		}
	}
	line := w.take(end)
	if next, returns, _ := w.skip(0, "\r"); next == '\n' {
		w.take(returns + 1)
	} else {
		w.take(returns)
		w.line += returns
	}
	return line, nil
}

// plainText returns r's content as UTF-8, inflated if it is gzip.
func plainText(r io.Reader) (io.Reader, error) {
	const gzipMagic = "\x1f\x8b"
	stored := &counter{Reader: r}
	buffered := bufio.NewReader(stored)
	head, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	r = buffered
	if string(head) == gzipMagic {
		inflated, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, damaged(err)
		}
		r = &inflater{stored, counter{Reader: inflated}}
	}
	// This is the call that kubectl makes.
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), nil
}

type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// inflater reads gzip within the limits on its size.
type inflater struct {
	compressed *counter
	inflated   counter
}

func (f *inflater) Read(p []byte) (int, error) {
	n, err := f.inflated.Read(p)
	switch size := f.inflated.count; {
	case size > maxInflated || size > maxPiece && size > maxInflation*f.compressed.count:
		return 0, fmt.Errorf("the gzip data inflates to more than %d times its size or %d GiB; if that is right, inflate it first",
			maxInflation, maxInflated>>30)
	case err != nil && !errors.Is(err, io.EOF):
		return n, damaged(err)
	}
	return n, err
}

// damaged does not wrap err, which would pass for the end of the text.
func damaged(err error) error {
	return fmt.Errorf("the gzip data is damaged or cut short (%s)", err.Error())
}
