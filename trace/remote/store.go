package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Store returns the scheduler's segments, for [trace.OpenStore]. They can be read
// until ctx ends, and each read is one request.
func (c *Client) Store(ctx context.Context) trace.Store { return store{ctx, c} }

type store struct {
	ctx    context.Context
	client *Client
}

func (s store) Segments() ([]trace.SegmentFile, error) {
	var files []trace.SegmentFile
	err := fetch(s.ctx, s.client, segmentsPath, &files)
	return lists.Filter(files, func(f trace.SegmentFile) bool { return trace.IsSegment(f.Name) }), err
}

// errBrokenOff stands in for the end-of-file errors of a broken transfer,
// which a reader would take for a damaged segment.
var errBrokenOff = errors.New("the connection broke off")

func (s store) ReadAt(segment string, p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, requestTimeout)
	defer cancel()
	host, byteRange := s.client.base.Host, fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
	response, err := s.client.get(ctx, segmentsPath+"/"+url.PathEscape(segment), byteRange)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	length := response.ContentLength
	if length < 0 || length > 0 && offset > 0 && response.StatusCode != http.StatusPartialContent {
		return 0, fmt.Errorf("the reply from %s ignores the range that was asked for", host)
	}
	n, err := io.ReadFull(response.Body, p[:min(int64(len(p)), length)])
	switch {
	case err != nil:
		return n, fmt.Errorf("lost the scheduler at %s: %w", host, notEOF(err))
	case n < len(p):
		return n, io.EOF
	}
	return n, nil
}

func notEOF(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errBrokenOff
	}
	return err
}
