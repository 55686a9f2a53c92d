package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// A replica is one vcdebug-scheduler, with the files that outlast its process.
type replica struct {
	*rig
	process               *controlplane.Process
	volume, configuration string
	flags                 []string
	// These are the addresses that it listens on.
	health, metrics, served string
}

// newReplica has the Helm chart's arguments, then those that keep it on
// loopback and make it quick, then the given ones.
func (r *rig) newReplica(flags ...string) *replica {
	p := &replica{
		rig: r, volume: r.TempDir(), configuration: filepath.Join(r.TempDir(), "volcano-scheduler.conf"),
		health: controlplane.FreeAddress(), metrics: controlplane.FreeAddress(), served: controlplane.FreeAddress(),
	}
	p.configure(profile.Default().HelmConfig)
	p.flags = slices.Concat([]string{
		"--logtostderr", "--scheduler-conf=" + p.configuration, "--enable-healthz=true", "--enable-metrics=true",
		"--leader-elect=false", "--kube-api-qps=2000", "--kube-api-burst=2000", "--schedule-period=1s",
		"--node-worker-threads=20", "-v=3", "2>&1",
		"--kubeconfig=" + r.account.Kubeconfig, "--schedule-period=30ms",
		"--healthz-address=" + p.health, "--listen-address=" + p.metrics, "--trace-address=" + p.served,
	}, flags)
	return p
}

// configure replaces the file in one step, as the kubelet does.
func (p *replica) configure(text string) *replica {
	p.Helper()
	p.check(os.WriteFile(p.configuration+".new", []byte(text), 0o600))
	backdate(p, p.configuration+".new")
	p.check(os.Rename(p.configuration+".new", p.configuration))
	return p
}

// backdate spares a test the wait for a configuration to settle.
func backdate(tb testing.TB, path string) {
	tb.Helper()
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		tb.Fatal(err)
	}
}

// start returns once the replica is ready.
func (p *replica) start(flags ...string) *replica {
	p.Helper()
	p.launch(flags...)
	p.check(p.process.Await(p.Context(), func() error {
		_, err := get("http://" + p.health + "/readyz")
		return err
	}))
	return p
}

func (p *replica) launch(flags ...string) {
	p.Helper()
	self, err := os.Executable()
	p.check(err)
	command := exec.Command(self, slices.Concat(p.flags, flags)...)
	command.Env = append(os.Environ(), asScheduler+"=1", "DEBUG_SOCKET_DIR="+p.volume, "POD_NAMESPACE=volcano-system")
	process, err := p.cp.RunCommand("vcdebug-scheduler", command)
	p.check(err)
	p.process = process
	p.Cleanup(func() {
		process.Kill()
		// A process that is killed has no exit status to report a race with.
		if strings.Contains(process.Log(), "DATA RACE") {
			p.Error("the scheduler has a data race")
		}
		if p.Failed() {
			p.Logf("the scheduler's log:\n%s", process.Log())
		}
	})
}

func (p *replica) signal(signal os.Signal) {
	p.Helper()
	process, err := os.FindProcess(p.process.Pid)
	p.check(err)
	p.check(process.Signal(signal))
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// metric returns the value of a series, named with its labels, or 0.
func (p *replica) metric(series string) float64 {
	p.Helper()
	page, err := get("http://" + p.metrics + "/metrics")
	p.check(err)
	for line := range strings.Lines(page) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
			p.check(err)
			return number
		}
	}
	return 0
}

func (p *replica) awaitMetric(series string, least float64) {
	p.Helper()
	p.until(series+" has grown", func() error { return same(min(p.metric(series), least), least) })
}

// pass waits for more sessions to run.
func (p *replica) pass(sessions float64) {
	p.Helper()
	count := "volcano_e2e_scheduling_latency_milliseconds_count"
	if slices.Contains(p.flags, "--shadow") {
		count = strings.Replace(count, "volcano", "vcdebug_shadow", 1)
	}
	p.awaitMetric(count, p.metric(count)+sessions)
}

func (p *replica) client() *remote.Client {
	p.Helper()
	client, err := remote.NewClient(p.served, nil)
	p.check(err)
	return client
}

func (p *replica) traceDir() string { return filepath.Join(p.volume, "vcdebug-trace") }

func (p *replica) log() (log *trace.Log) {
	p.Helper()
	p.until("the trace opens", func() (err error) {
		log, err = trace.OpenLog(p.traceDir())
		return err
	})
	return log
}

// awaitSession returns the first session that check accepts as the latest.
func (p *replica) awaitSession(what string, check func(*trace.Session) error) (session *trace.Session) {
	p.Helper()
	p.until(what, func() (err error) {
		if session, err = trace.Latest(p.log()); err != nil {
			return err
		}
		return check(session)
	})
	return session
}

func (p *replica) notes(kind trace.NoteKind) []string {
	p.Helper()
	var texts []string
	for _, note := range p.log().Notes() {
		if note.Kind == kind {
			texts = append(texts, note.Text)
		}
	}
	return texts
}

func (p *replica) awaitNote(kind trace.NoteKind, parts ...string) {
	p.Helper()
	p.until("the trace has a note", func() error { return oneHas(p.notes(kind), parts...) })
}

func (p *replica) awaitSynthetic(why trace.Synthetic) {
	p.Helper()
	p.until("a session is marked as made up", func() error {
		return same(slices.ContainsFunc(p.log().Summaries(), func(s trace.Summary) bool { return s.Synthetic == why }), true)
	})
}

// results returns each answer in the trace, as "pod node: error".
func (p *replica) results() []string {
	p.Helper()
	var lines []string
	log := p.log()
	for _, summary := range log.Summaries() {
		results, err := log.Results(summary.ID)
		p.check(err)
		for _, result := range results {
			lines = append(lines, fmt.Sprintf("%s %s: %s", result.Pod, result.Node, result.Error))
		}
	}
	return lines
}

func (p *replica) awaitResult(parts ...string) {
	p.Helper()
	p.until("the trace has a result", func() error { return oneHas(p.results(), parts...) })
}

// explain answers for a job from the replica's latest session.
func (p *replica) explain(job string) *inspect.JobAnswer {
	p.Helper()
	return p.explainIn(p.awaitSession("there is a session", func(*trace.Session) error { return nil }), job)
}

func (r *rig) explainIn(session *trace.Session, job string) *inspect.JobAnswer {
	r.Helper()
	inspector, err := inspect.New(session, inspect.Options{})
	r.check(err)
	answer, err := inspector.ExplainJob(namespace, job)
	r.check(err)
	return answer
}

// rootOf returns an answer's root cause as "Code: summary", or else its state.
func rootOf(answer *inspect.JobAnswer) string {
	if root := answer.Root(); root != nil {
		return fmt.Sprintf("%s: %s", root.Code, root.Summary)
	}
	return string(answer.State)
}

// finish stops the replica, which must leave a whole trace that verifies.
func (p *replica) finish() {
	p.Helper()
	p.check(p.process.Stop())
	if !p.log().Closed() {
		p.Error("the trace was not closed")
	}
	p.verifyTrace()
}

// verifyTrace runs every recorded session again, and checks that no pod was
// sent to a node while an earlier bind of it could still succeed.
func (p *replica) verifyTrace() {
	p.Helper()
	log := p.log()
	p.check(log.Check())
	if len(log.Summaries()) == 0 {
		p.Fatal("the trace has no session")
	}
	// failedAt holds when the last bind of each pod failed, or zero if it did not.
	failedAt := map[string]time.Time{}
	for _, summary := range log.Summaries() {
		session, err := log.Session(summary.ID)
		p.check(err)
		p.verify(session)
		if slices.ContainsFunc(log.Notes(), func(n trace.Note) bool { return n.After == summary.ID-1 && strings.Contains(n.Text, "started as") }) {
			clear(failedAt)
		}
		p.checkBinds(log, session, failedAt)
	}
}

func (p *replica) verify(session *trace.Session) {
	p.Helper()
	if err := scheduler.Verify(session); err != nil {
		p.Fatalf("session %d: %v", session.ID, err)
	}
}

func (p *replica) checkBinds(log *trace.Log, session *trace.Session, failedAt map[string]time.Time) {
	p.Helper()
	identify := func(pod string) string { return pod + " " + string(session.Input.Cluster.Pods().Named(pod).UID) }
	for decision := range session.Decisions() {
		if decision.Kind != trace.KindAllocate || session.Origin.Kind == cluster.FromShadow {
			continue
		}
		pod := identify(decision.Pod)
		if failed, sent := failedAt[pod]; sent && (failed.IsZero() || failed.Truncate(time.Millisecond).After(session.Input.Now)) {
			p.Errorf("session %d placed %s a second time", session.ID, decision.Pod)
		}
		failedAt[pod] = time.Time{}
	}
	results, err := log.Results(session.ID)
	p.check(err)
	for _, result := range results {
		if result.Error != "" {
			failedAt[identify(result.Pod)] = result.Time
		}
	}
}
