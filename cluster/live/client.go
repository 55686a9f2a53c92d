// Package live reads an API server: it lists objects, keeps a cache of them up
// to date, and tunnels to a pod. It never changes the cluster.
package live

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes/scheme"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // As kubectl does.
	"k8s.io/client-go/rest"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/internal/version"
)

// DefaultPageSize is the number of objects asked for at a time.
const DefaultPageSize = 1000

// pingTimeout is how long a cluster may take to show that it is there.
const pingTimeout = 10 * time.Second

// Options say how a cluster is read.
type Options struct {
	// Context is the kubeconfig's context, if one names this cluster.
	Context string
	// Namespace is where to read what may not be read in all namespaces.
	Namespace string
	// NamedNamespace takes its place if the user can see workloads there.
	NamedNamespace string
	PageSize       int
	// Kinds describes workloads besides the built-in ones.
	Kinds custom.Descriptions
	// Progress, if set, is told of every page, from any goroutine.
	Progress func(kind cluster.Kind, objects int)
	// Waiting, if set, is told of a request that met silence and is sent again, from any goroutine.
	Waiting func(request string, since time.Duration)
}

// Client reads one cluster. It is safe for concurrent use.
type Client struct {
	options Options
	config  *rest.Config
	http    *http.Client
	rest    *rest.RESTClient
	// skew is how far the API server's clock is ahead of ours.
	skew atomic.Int64
}

// Connect returns a client once the cluster has answered and is known to have
// Volcano.
func Connect(ctx context.Context, config *rest.Config, options Options) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "kubectl-vcdebug/" + version.String()
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // The number of requests under way is bounded instead.
	c, err := newClient(config, options)
	if err != nil {
		return nil, err
	}
	if err := c.Ping(ctx); err != nil {
		return nil, err
	}
	if named := options.NamedNamespace; named != "" && named != options.Namespace && c.seesWorkloadsIn(ctx, named) {
		c.options.Namespace = named
	}
	return c, nil
}

func newClient(config *rest.Config, options Options) (c *Client, err error) {
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	options.PageSize = cmp.Or(options.PageSize, DefaultPageSize)
	if options.Progress == nil {
		options.Progress = func(cluster.Kind, int) {}
	}
	c = &Client{options: options, config: config}
	// Beneath the credentials, so that a login does not count as silence.
	own := rest.CopyConfig(config)
	own.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return patient{next: next, tries: tries[:], timed: config.Timeout > 0, waiting: options.Waiting, most: math.MaxInt64}
	})
	if c.http, err = rest.HTTPClientFor(own); err != nil {
		return nil, fmt.Errorf("cannot use the credentials for %s: %w", c, err)
	}
	c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, c.http)
	return c, err
}

// Server returns the API server's URL, without a user or a password. Unlike the
// configured host, it always has a scheme, so it cannot pass for a context.
func (c *Client) Server() string {
	return text.WithoutUser(strings.TrimSuffix(c.rest.Get().AbsPath("/").Timeout(0).URL().String(), "/"))
}

// Options returns those that it was connected with.
func (c *Client) Options() Options { return c.options }

// Context returns the kubeconfig's context, or "" if none names this cluster.
func (c *Client) Context() string { return c.options.Context }

// Namespace is where the kinds are read that may not be read everywhere.
func (c *Client) Namespace() string { return c.options.Namespace }

// String names the cluster in a sentence.
func (c *Client) String() string {
	host := text.WithoutUser(c.config.Host)
	if c.options.Context == "" {
		return "the cluster at " + host
	}
	return fmt.Sprintf("the cluster of context %q (%s)", c.options.Context, host)
}

// Config returns the settings with which the cluster is reached.
func (c *Client) Config() *rest.Config { return c.config }

// Now returns the API server's time, by which objects' ages are measured.
func (c *Client) Now() time.Time {
	return time.Now().Add(time.Duration(c.skew.Load())).UTC().Truncate(time.Second)
}

// Ping asks for Volcano's API group, which every user may do.
func (c *Client) Ping(ctx context.Context) error {
	const retries = 10 // As client-go has for the lists.
	for try := 0; ; try++ {
		response, err := c.ping(ctx)
		if try == 0 && (utilnet.IsProbableEOF(errors.Unwrap(err)) || utilnet.IsConnectionReset(err)) {
			continue
		} else if err != nil {
			return err
		}
		seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
		if !failed(response.StatusCode) || err != nil || try == retries {
			return c.greet(response)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Duration(seconds)*time.Second, pingTimeout)):
		}
	}
}

// A reply is a response without its body.
type reply struct {
	StatusCode int
	Status     string
	Header     http.Header
}

func (c *Client) ping(ctx context.Context) (*reply, error) {
	limit := cmp.Or(c.config.Timeout, pingTimeout)
	waiting, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The clock starts at the connection: an auth plugin may first need a login.
	timer := time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })
	timer.Stop()
	defer timer.Stop()
	waiting = httptrace.WithClientTrace(waiting, &httptrace.ClientTrace{GetConn: func(string) { timer.Reset(limit) }})

	address := c.rest.Get().AbsPath("/apis", vcscheduling.SchemeGroupVersion.String()).URL()
	request, err := http.NewRequestWithContext(waiting, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && (waiting.Err() != nil || errors.Is(err, context.DeadlineExceeded)):
		return nil, fmt.Errorf("cannot reach %s: %w", c, timedOut(silence(limit)))
	case err != nil:
		return nil, c.failure(err)
	}
	defer response.Body.Close()
	return &reply{response.StatusCode, response.Status, response.Header}, nil
}

// greet takes the API server's time from its first reply, and judges that.
func (c *Client) greet(response *reply) error {
	// The header is exact to the second, so less than that is no skew.
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil && time.Until(date).Abs() > 2*time.Second {
		c.skew.Store(int64(time.Until(date)))
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusForbidden:
		return nil
	case http.StatusNotFound:
		return c.noVolcano()
	case http.StatusUnauthorized:
		return c.failure(apierrors.NewUnauthorized(""))
	}
	return fmt.Errorf("%s answered %s", c, response.Status)
}

func (c *Client) noVolcano() error {
	return fmt.Errorf("no Volcano is installed in %s: it does not serve %s.\nChoose another with --context, or read files with -f",
		c, vcscheduling.SchemeGroupVersion)
}

// failure words an error, if there is one.
func (c *Client) failure(err error) error { return c.failureOf("", err) }

// failureOf is failure with the start of a phrase that says what was being read.
func (c *Client) failureOf(what string, err error) error {
	if err == nil {
		return nil
	}
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("%s does not accept your credentials; log in again", c)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("cannot trust %s: %w", c, certificate.Err)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach %s: %w", c, network.Err)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if c.config.Timeout > 0 && errors.Is(err, context.DeadlineExceeded) {
		err = silence(c.config.Timeout)
	}
	if errors.As(err, new(silence)) {
		err = timedOut(err)
	}
	return fmt.Errorf("cannot read %s: %s%w", c, what, err)
}
