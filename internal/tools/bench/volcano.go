package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

// volcanoSession is Volcano's first session, as its own metrics tell it.
type volcanoSession struct {
	// cost ends with the last action. It leaves out the session's close, in
	// which Volcano waits for the API server, so a ratio to it is a lower bound.
	cost
	// whole includes the close, and is 0 until that is over.
	whole time.Duration
	bound uint64
}

func (s volcanoSession) note() string {
	note := fmt.Sprintf("Volcano bound %d", s.bound)
	if s.whole > 0 {
		note += fmt.Sprintf(", and took %s with its status writes", duration(s.whole))
	}
	return note
}

func (t *trial) volcanoSession(ctx context.Context, in cluster.Input) (volcanoSession, error) {
	cp, err := serve(ctx, in.Cluster)
	if err != nil {
		return volcanoSession{}, err
	}
	defer cp.Stop()
	address := controlplane.FreeAddress()
	// With so long a period the metrics hold one session, which starts once the cache is full.
	process, err := cp.StartVolcanoScheduler(in.Setup.Config,
		"--enable-metrics", "--listen-address="+address, "--schedule-period=24h", "--resource-sync-timeout="+t.patience.String())
	if err != nil {
		return volcanoSession{}, err
	}
	var session volcanoSession
	var opened time.Time
	for started := time.Now(); time.Since(started) < t.patience; {
		select {
		case <-ctx.Done():
			return session, ctx.Err()
		case <-process.Exited():
			return session, fmt.Errorf("vc-scheduler ended:\n%s", process.Tail())
		case <-time.After(time.Second):
		}
		// A scrape fails until the port is open.
		session, err = scrape(ctx, address)
		session.Peak = peakOfRunning(process.Pid)
		if session.whole > 0 {
			return session, nil
		}
		if session.Time > 0 && opened.IsZero() {
			opened = time.Now()
		}
	}
	switch {
	case err != nil:
	case opened.IsZero():
		err = fmt.Errorf("vc-scheduler opened no session in %s:\n%s", t.patience, process.Tail())
	case session.Unfinished:
		session.Time = max(session.Time, time.Since(opened))
	}
	return session, err
}

func scrape(ctx context.Context, address string) (volcanoSession, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return volcanoSession{}, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return volcanoSession{}, err
	}
	defer response.Body.Close()
	return sessionIn(response.Body)
}

func sessionIn(metrics io.Reader) (session volcanoSession, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(metrics)
	if err != nil {
		return session, err
	}
	total := func(name string) (sum time.Duration) {
		for _, series := range families["volcano_"+name+"_milliseconds"].GetMetric() {
			sum += time.Duration(series.GetHistogram().GetSampleSum() * float64(time.Millisecond))
		}
		return sum
	}
	count := func(name, labelled string) uint64 {
		for _, series := range families["volcano_"+name+"_milliseconds"].GetMetric() {
			for _, label := range series.GetLabel() {
				if label.GetValue() == labelled {
					return series.GetHistogram().GetSampleCount()
				}
			}
		}
		return 0
	}
	session.Time = total("open_session_duration") + total("action_scheduling_latency")
	// Every workload's last action is backfill.
	session.Unfinished = count("action_scheduling_latency", "backfill") == 0
	session.whole, session.bound = total("e2e_scheduling_latency"), count("task_scheduling_latency", "Assumed")
	return session, nil
}
