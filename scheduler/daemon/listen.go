package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/trace/remote"
)

type endpoint struct {
	flag, address string
	handler       http.Handler
	secure        bool
}

// listen serves every endpoint that is enabled, until ctx ends.
func (d *daemon) listen(ctx context.Context) error {
	endpoints, err := d.endpoints()
	if err != nil {
		return err
	}
	for _, e := range endpoints {
		listener, err := d.listenOn(e)
		if err != nil {
			return fmt.Errorf("%s: %w", e.flag, err)
		}
		server := &http.Server{
			Handler: e.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: klog.NewStandardLogger("INFO"),
		}
		context.AfterFunc(ctx, func() { _ = server.Close() }) // The process is ending.
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				klog.ErrorS(err, "Stopped serving", "address", e.address)
			}
		}()
	}
	return nil
}

func (d *daemon) listenOn(e endpoint) (net.Listener, error) {
	if !e.secure {
		return net.Listen("tcp", e.address)
	}
	// Reading the files for each connection picks up a renewed certificate.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(d.certFile, d.keyFile)
		return &certificate, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("loading --tls-cert-file: %w", err)
	}
	return tls.Listen("tcp", e.address, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: load})
}

func (d *daemon) endpoints() ([]endpoint, error) {
	var endpoints []endpoint
	if d.healthz {
		endpoints = append(endpoints, endpoint{"--healthz-address", d.healthzAddress, d.healthHandler(), d.certFile != "" && d.caFile != ""})
	}
	if d.metrics || d.pprof {
		endpoints = append(endpoints, endpoint{"--listen-address", d.listenAddress, d.metricsHandler(), false})
	}
	if d.traceAddress == "" {
		return endpoints, nil
	}
	handler := remote.Handler(os.DirFS(d.traceDir), &d.feed)
	if remote.IsLoopback(d.traceAddress) && !d.authenticate {
		return append(endpoints, endpoint{"--trace-address", d.traceAddress, remote.LoopbackOnly(handler), false}), nil
	}
	client, err := kubernetes.NewForConfig(d.api)
	return append(endpoints, endpoint{"--trace-address", d.traceAddress, remote.Authorized(handler, client), true}), err
}

// healthHandler calls a standby ready, or a rollout would wait for it for ever.
func (d *daemon) healthHandler() http.Handler {
	mux := http.NewServeMux()
	ok := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /healthz/ping", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if d.starting.Load() {
			http.Error(w, "reading the cluster", http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
	return mux
}

func (d *daemon) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	if d.metrics {
		mux.Handle("GET /metrics", d.meter.Handler())
	}
	if d.pprof {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/cmdline", pprof.Cmdline)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}
