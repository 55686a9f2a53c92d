package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

// volcanoSession is Volcano's first session, as its own metrics tell it.
type volcanoSession struct {
	cost
	// deciding leaves out the session's close, in which Volcano also waits
	// for its status updates to reach the API server.
	deciding time.Duration
	placed   uint64
}

func (s volcanoSession) note(own time.Duration) string {
	if s.Unfinished {
		return fmt.Sprintf("Volcano had bound %d when it was stopped", s.placed)
	}
	return fmt.Sprintf("Volcano bound %d, in %s (%s×) before it closed the session",
		s.placed, duration(s.deciding), figure(float64(s.deciding)/float64(own)))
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
		if session.Time > 0 {
			return session, nil
		}
		if session.deciding > 0 && opened.IsZero() {
			opened = time.Now()
		}
	}
	if err != nil {
		return session, err
	}
	if opened.IsZero() {
		return session, fmt.Errorf("vc-scheduler opened no session in %s:\n%s", t.patience, process.Tail())
	}
	session.Time, session.Unfinished = time.Since(opened), true
	return session, nil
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
	session.Time = total("e2e_scheduling_latency")
	session.deciding = total("open_session_duration") + total("action_scheduling_latency")
	for _, series := range families["volcano_task_scheduling_latency_milliseconds"].GetMetric() {
		if slices.ContainsFunc(series.GetLabel(), func(label *dto.LabelPair) bool { return label.GetValue() == "Assumed" }) {
			session.placed = series.GetHistogram().GetSampleCount()
		}
	}
	return session, nil
}
