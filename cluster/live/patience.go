package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// client-go asks again after a broken connection, and when told to by Retry-After. This
// file adds what it leaves to its caller: a gateway's failure, a body that breaks off, and silence.

// A try is one of the times that a request may be sent.
type try struct {
	// pause comes before it, and it ends once nothing has arrived for silence.
	pause, silence time.Duration
}

// tries end with more than the minute after which an API server gives up by itself.
var tries = [...]try{{0, 15 * time.Second}, {250 * time.Millisecond, 65 * time.Second}, {time.Second, 65 * time.Second}}

// A silence is the error of a request that was given up after so long.
type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("no answer in %s", time.Duration(s)) }

func timedOut(err error) error { return fmt.Errorf("%w; --request-timeout allows more", err) }

// patient is a transport that sends a read again after a bad answer, and returns only whole bodies.
type patient struct {
	next  http.RoundTripper
	tries []try
	// timed is set if the user has set a timeout, which takes the place of the tries' own.
	timed bool
	// waiting is told of each silence after which it goes on.
	waiting func(request string, since time.Duration)
	// most is the length at which a body is cut off.
	most int64
	// alone is set if client-go is not there to ask again after a broken connection.
	alone bool
}

// Patient makes the reads of another server than the API server ride out a bad answer too. It
// cuts a body off at most bytes, and leaves alone a request that has the parameter watch.
func (o Options) Patient(next http.RoundTripper, most int64) http.RoundTripper {
	return patient{next: next, tries: tries[:], waiting: o.Waiting, most: most, alone: true}
}

func (p patient) WrappedRoundTripper() http.RoundTripper { return p.next }

func (p patient) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if request.Method != http.MethodGet || request.URL.Query().Has("watch") {
		return p.next.RoundTrip(request)
	}
	for i, try := range p.tries {
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(try.pause):
		}
		var begun bool
		response, begun, err = p.send(request, try.silence)
		switch waited, silent := errors.AsType[silence](err); {
		case silent && i == 0:
			if p.waiting != nil {
				p.waiting(request.URL.Path, time.Duration(waited))
			}
		case p.alone && utilnet.IsProbableEOF(err):
		case silent, err != nil && !begun, err == nil && !passing(response):
			return response, err
		}
	}
	return response, err
}

// passing reports whether an answer is a failure that may pass, and that client-go would not wait out.
func passing(response *http.Response) bool {
	return failed(response.StatusCode) && response.Header.Get("Retry-After") == ""
}

// failed reports whether a status blames the server, and not the request.
func failed(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

var errBrokenOff = errors.New("the answer broke off")

// send makes one try, and reports whether an answer began to come.
func (p patient) send(request *http.Request, limit time.Duration) (_ *http.Response, begun bool, _ error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	timer := time.AfterFunc(limit, func() {
		if !p.timed {
			cancel(silence(limit))
		}
	})
	defer timer.Stop()
	response, err := p.next.RoundTrip(request.WithContext(ctx))
	if begun = err == nil; begun {
		var body bytes.Buffer
		if _, err = body.ReadFrom(heard{io.LimitReader(response.Body, p.most), func() { timer.Reset(limit) }}); err != nil {
			err = errBrokenOff // client-go would take an EOF for ten more tries.
		}
		response.Body.Close()
		response.Body = io.NopCloser(&body)
	}
	switch {
	case err == nil:
		return response, true, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return nil, begun, err
}

// heard calls progress after each read.
type heard struct {
	io.Reader
	progress func()
}

func (h heard) Read(p []byte) (int, error) {
	defer h.progress()
	return h.Reader.Read(p)
}
