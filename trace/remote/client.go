package remote

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	// MaxReply bounds any reply but a segment's bytes.
	MaxReply = 16 << 20
	// maxComplaint leaves room for a reason that follows a long path or two.
	maxComplaint = 2 << 10
)

// Client reads from one scheduler. It is safe for concurrent use.
type Client struct {
	base *url.URL
	http *http.Client
}

// NewClient returns a client of the scheduler at an http or https URL; a bare
// HOST:PORT means http. A nil client is [http.DefaultClient]. It is for its
// transport to give up on a silent scheduler: a slow transfer may take any time.
func NewClient(address string, client *http.Client) (*Client, error) {
	full := address
	if !strings.Contains(address, "://") {
		full = "http://" + address
	}
	base, err := url.Parse(full)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a scheduler's URL, such as http://localhost:%d", address, DefaultPort)
	}
	return &Client{base, cmp.Or(client, http.DefaultClient)}, nil
}

// Status asks the scheduler what it is.
func (c *Client) Status(ctx context.Context) (Status, error) {
	var status Status
	if err := fetch(ctx, c, statusPath, &status); err != nil {
		return Status{}, err
	}
	if status.Log == "" {
		return Status{}, c.stranger()
	}
	return status, nil
}

// Follow yields the status at once, whenever the log has grown, and every few
// seconds otherwise; refresh the log to read what is new. It ends with ctx, or
// with an error when the scheduler is lost. Nothing is missed by calling it
// again.
func (c *Client) Follow(ctx context.Context) iter.Seq2[Status, error] {
	return func(yield func(Status, error) bool) {
		for {
			more, err := c.stream(ctx, yield)
			if err != nil && ctx.Err() == nil {
				yield(Status{}, err)
			}
			if !more {
				return
			}
		}
	}
}

// stream follows one response, and reports whether the server ended it in
// good order.
func (c *Client) stream(ctx context.Context, yield func(Status, error) bool) (more bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// A port-forward to a dead pod can stay open and silent.
	const patience = 4 * heartbeat
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no word for %s", patience)) })
	defer silence.Stop()
	address := c.base.JoinPath(followPath)
	address.RawQuery = "watch" // As in Kubernetes, this tells a transport not to wait for the end.
	response, err := c.get(ctx, address, "")
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() && lines.Err() == nil {
		var status Status
		if json.Unmarshal(lines.Bytes(), &status) != nil || status.Log == "" {
			return false, c.stranger()
		}
		silence.Stop()
		more = yield(status, nil)
		if !more {
			return false, nil
		}
		silence.Reset(patience)
	}
	if lines.Err() != nil || !more {
		return false, fmt.Errorf("lost the scheduler at %s: %w", c.base.Host, notEOF(lines.Err()))
	}
	return true, nil
}

func fetch[T any](ctx context.Context, c *Client, path string, into *T) error {
	response, err := c.get(ctx, c.base.JoinPath(path), "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReply))
	if err != nil {
		return fmt.Errorf("lost the scheduler at %s: %w", c.base.Host, err)
	}
	if json.Unmarshal(body, into) != nil {
		return c.stranger()
	}
	return nil
}

// get returns a successful response, whose body the caller closes.
func (c *Client) get(ctx context.Context, address *url.URL, byteRange string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the scheduler at %s: %w", c.base.Host, notEOF(err))
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, nil
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return nil, io.EOF
	case response.StatusCode == http.StatusNotFound && (byteRange != "" || address.Query().Has("from")):
		return nil, fs.ErrNotExist
	case response.StatusCode == http.StatusNotFound:
		return nil, c.stranger()
	}
	complaint, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaint)) // The status is enough without it.
	return nil, fmt.Errorf("the scheduler at %s answered %s: %q",
		c.base.Host, http.StatusText(response.StatusCode), strings.TrimSpace(string(complaint)))
}

func (c *Client) stranger() error {
	return fmt.Errorf("%s does not serve a vcdebug trace; the scheduler's --trace-address is port %d by default", c.base.Host, DefaultPort)
}

// Store returns the scheduler's segments, for [trace.OpenTail]. They can be read
// until ctx ends, and each read is one request.
func (c *Client) Store(ctx context.Context) trace.Sieve { return store{ctx, c} }

type store struct {
	ctx    context.Context
	client *Client
}

func (s store) Segments() ([]trace.SegmentFile, error) {
	var files []trace.SegmentFile
	err := fetch(s.ctx, s.client, segmentsPath, &files)
	return lists.Filter(files, func(f trace.SegmentFile) bool { return trace.IsSegment(f.Name) }), err
}

func (s store) address(segment string) *url.URL {
	return s.client.base.JoinPath(segmentsPath, url.PathEscape(segment))
}

func (s store) Sift(segment string, part trace.Part, from, to int64) ([]byte, error) {
	address := s.address(segment).JoinPath(string(part))
	address.RawQuery = fmt.Sprintf("from=%d&to=%d", from, to)
	response, err := s.client.get(s.ctx, address, "")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // ReadAt tells a segment that is gone from a scheduler that does not sift.
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	sifted, err := io.ReadAll(io.LimitReader(response.Body, to-from+MaxReply))
	if err != nil {
		return nil, fmt.Errorf("lost the scheduler at %s: %w", s.client.base.Host, notEOF(err))
	}
	return sifted, nil
}

// errBrokenOff stands in for the end-of-file errors of a broken transfer,
// which a reader would take for a damaged segment.
var errBrokenOff = errors.New("the connection broke off")

func (s store) ReadAt(segment string, p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	host, byteRange := s.client.base.Host, fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)
	response, err := s.client.get(s.ctx, s.address(segment), byteRange)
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
