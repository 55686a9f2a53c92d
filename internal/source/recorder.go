package source

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/transport"

	"github.com/vcdebug/vcdebug/internal/traceserver"
)

// statusTimeout is how long a scheduler may take to say what it is.
const statusTimeout = 15 * time.Second

// A recorder is a connection to one vcdebug-scheduler.
type recorder struct {
	client *traceserver.Client
	status traceserver.Status
	close  func()
}

// A finder connects to the scheduler that is active now.
type finder func(ctx context.Context) (*recorder, error)

func greet(ctx context.Context, address string, client *http.Client, closer func()) (*recorder, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	r := &recorder{close: closer}
	var err error
	if r.client, err = traceserver.NewClient(address, client); err == nil {
		r.status, err = r.client.Status(ctx)
	}
	if err != nil {
		closer()
		return nil, err
	}
	return r, nil
}

// openURL sends --token, but nothing from the kubeconfig: the URL may belong
// to anyone.
func (s *Source) openURL(ctx context.Context, f *Flags) error {
	if *f.Kube.BearerToken != "" && !strings.HasPrefix(f.SchedulerURL, "https://") {
		return errors.New("--token is sent only to an https:// --scheduler-url")
	}
	roundTripper, err := transport.New(&transport.Config{
		BearerToken: *f.Kube.BearerToken,
		TLS:         transport.TLSConfig{CAFile: *f.Kube.CAFile, ServerName: *f.Kube.TLSServerName, Insecure: *f.Kube.Insecure},
	})
	if err != nil {
		return err
	}
	// The token would be added to a redirected request too.
	client := &http.Client{Transport: roundTripper, CheckRedirect: noRedirects}
	find := func(ctx context.Context) (*recorder, error) { return greet(ctx, f.SchedulerURL, client, func() {}) }
	r, err := find(ctx)
	if err != nil {
		return err
	}
	l := &link{lifetime: ctx, find: find}
	return s.adopt(l, r, f.Session, "at "+f.SchedulerURL)
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// adopt makes a recorder's trace the source.
func (s *Source) adopt(l *link, r *recorder, session uint64, via string) error {
	if err := l.take(r); err != nil {
		return err
	}
	view, err := recordedView(l.history, session, via)
	if err != nil {
		l.close()
		return err
	}
	s.View, s.Log, s.follow, s.closers = view, l.history, l.follow, append(s.closers, l.close)
	return nil
}
