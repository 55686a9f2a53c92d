package manifest

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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
