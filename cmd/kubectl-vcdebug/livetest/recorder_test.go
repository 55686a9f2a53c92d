package livetest

import (
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
	"github.com/vcdebug/vcdebug/tui/report"
)

// A replica is a pod of vcdebug-scheduler that serves a trace of the dump.
type replica struct {
	name   string
	kind   cluster.OriginKind
	feed   remote.Feed
	writer *trace.Writer
	server *httptest.Server
}

func startReplica(t *testing.T, d schedulerDeployment, name string) *replica {
	t.Helper()
	r, dir := &replica{name: name, kind: cluster.FromScheduler}, t.TempDir()
	if slices.Contains(d.args, "--shadow") {
		r.kind = cluster.FromShadow
	}
	var err error
	r.writer, err = trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	r.feed.Update(func(s *remote.Status) { s.Identity, s.Log, s.Shadow = name, name, r.kind == cluster.FromShadow })
	r.server = httptest.NewServer(remote.LoopbackOnly(remote.Handler(os.DirFS(dir), &r.feed)))
	t.Cleanup(func() {
		r.stop()
		must(t, r.writer.Close())
	})
	apply(t, "{apiVersion: v1, kind: Node, metadata: {name: master}}", fmt.Sprintf(`{apiVersion: v1, kind: Pod,
		metadata: {name: %s, namespace: %s, labels: {app: %s}}, spec: {nodeName: master, containers: [{name: c, image: i}]},
		status: {phase: Running}}`, name, d.namespace, d.name))
	must(t, cp.Forward(t.Context(), d.namespace, name, remote.DefaultPort, r.server.Listener.Addr().String()))
	return r
}

// lead records a session, without the Volcano Jobs, which a scheduler may not read.
func (r *replica) lead(t *testing.T) {
	t.Helper()
	in, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump)
	must(t, err)
	in.Cluster = cluster.New(slices.DeleteFunc(slices.Collect(in.Cluster.All()), func(o cluster.Object) bool {
		return cluster.KindOf(o) == cluster.KindVolcanoJob
	})...)
	in.Now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	s, err := scheduler.Prepare(in)
	must(t, err)
	session, id := s.Run(scheduler.Options{}).Session, r.writer.NextID()
	session.Origin = cluster.Origin{Kind: r.kind, Name: r.name, Unread: []cluster.Kind{cluster.KindVolcanoJob}}
	must(t, r.writer.Append(session))
	r.feed.Update(func(s *remote.Status) { s.Active, s.Latest, s.LastSessionAt = true, id, time.Now() })
}

func (r *replica) stop() {
	_ = r.server.Listener.Close()
	r.server.CloseClientConnections()
}

func open(t *testing.T, user *controlplane.User, adjust ...func(*source.Spec)) *source.Source {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	must(t, err)
	spec := source.Spec{Cluster: config, Options: live.Options{Context: contextOf(t, user.Kubeconfig), Namespace: "default"}}
	for _, adjust := range adjust {
		adjust(&spec)
	}
	src, err := source.Open(t.Context(), spec)
	must(t, err)
	return src
}

func lineOf(src *source.Source) string { return report.SourceLine(src.Origin(), src.ID, "") }

func wantRerun(t *testing.T, src *source.Source, warnings ...string) {
	t.Helper()
	if wantWarnings(t, src.Origin(), warnings...); src.Recorded || src.Origin().Kind != cluster.FromCluster {
		t.Errorf("want a re-run, got: %s", lineOf(src))
	}
}

func TestActiveReplicasTraceIsPreferred(t *testing.T) {
	restoreDump(t)
	apply(t, ourScheduler.manifest())
	reader := newUser(t, "vcdebug-reader", "volcano-system/Role/vcdebug-trace-reader")
	wantRerun(t, open(t, reader), "none of its pods is running")
	standby, leader := startReplica(t, ourScheduler, "a"), startReplica(t, ourScheduler, "b")
	wantRerun(t, open(t, reader), "none of its pods holds the lease")
	leader.lead(t)
	leader.lead(t)

	t.Run("through a port-forward", func(t *testing.T) {
		src := open(t, reader)
		wantText(t, lineOf(src), "Source: session 2, recorded by vcdebug-scheduler b")
		if jobs := src.Input().Cluster.VolcanoJobs().Len(); jobs != 12 || len(src.Origin().Unread) != 0 {
			t.Errorf("%d Volcano Jobs were added from the cluster; unread: %v", jobs, src.Origin().Unread)
		}
		wantText(t, lineOf(open(t, reader, func(f *source.Spec) { f.Session = 1 })), "session 1,")
		wantRerun(t, open(t, reader, func(f *source.Spec) { f.Rerun = true }))
		writes, err := cp.Writes(reader)
		must(t, err)
		for _, write := range writes {
			if !strings.HasSuffix(write.URI, "/portforward") {
				t.Errorf("sent %v", write)
			}
		}
	})

	t.Run("with the trace's role alone", func(t *testing.T) {
		wantText(t, lineOf(open(t, newUser(t, "volcano-system/Role/vcdebug-trace-reader"))), "recorded by vcdebug-scheduler b")
	})

	t.Run("not without that role", func(t *testing.T) {
		user := newUser(t, "vcdebug-reader")
		wantRerun(t, open(t, user), "ask for the Role vcdebug-trace-reader")
		wantFailure(t, run(t, user.Kubeconfig, "snapshot", "-", "--session=1"), "vcdebug-trace-reader")
	})

	t.Run("not if it is out of date", func(t *testing.T) {
		leader.feed.Update(func(s *remote.Status) { s.TraceError = "no space left on device" })
		wantRerun(t, open(t, reader), "no space left on device")
		leader.feed.Update(func(s *remote.Status) { s.TraceError, s.LastSessionAt = "", time.Now().Add(-330*time.Minute) })
		wantRerun(t, open(t, reader), "has run no session for 5h")
		wantText(t, run(t, reader.Kubeconfig, "trace", "ls").stdout, "Warning: The trace of")
		// A session that was asked for is given, but the last one does not pass for the present.
		for id, doubts := range map[uint64][]cluster.Doubt{1: nil, 2: {{Code: cluster.DoubtOutOfDate}}} {
			src := open(t, reader, func(f *source.Spec) { f.Session = id })
			wantText(t, lineOf(src), fmt.Sprintf("session %d, recorded by", id))
			wantDoubts(t, src.Origin(), doubts...)
		}
		leader.lead(t)
	})

	t.Run("followed to the next leader", func(t *testing.T) {
		src := open(t, reader)
		leader.lead(t)
		lost := false
		followUntil(t, src, func(update trace.Update) bool {
			if lost = lost || update.Lost; update.History == nil {
				return false
			}
			latest, err := trace.Latest(update.History)
			must(t, err)
			if latest.Origin.Name == "b" && !standby.feed.Status().Active {
				standby.lead(t)
				leader.stop()
			}
			return latest.Origin.Name == "a"
		})
		if !lost {
			t.Error("the lost connection was not reported")
		}
	})
}

func TestShadowsTrace(t *testing.T) {
	restoreDump(t)
	shadow, down := ourScheduler, stockScheduler
	shadow.name, shadow.args = "vcdebug-shadow", []string{"--shadow"}
	down.ready = 0
	apply(t, shadow.manifest(), down.manifest())
	startReplica(t, shadow, "s").lead(t)
	src := open(t, cp.Admin)
	wantText(t, lineOf(src), "recorded by the shadow s at ", " UTC; its decisions were not applied")
	// The TUI reads the log.
	history, err := src.History()
	must(t, err)
	session, err := trace.Latest(history)
	must(t, err)
	wantText(t, session.Origin.SchedulerDown, "volcano-scheduler has no ready pod")
	wantText(t, src.Origin().SchedulerDown, "volcano-scheduler has no ready pod")
	wantDoubts(t, session.Origin)

	other := stockScheduler
	other.image, other.configMap = "volcanosh/vc-scheduler:v1.12.0", "tuned"
	apply(t, other.manifest())
	doubts := []cluster.Doubt{{Code: cluster.DoubtRelease, Subject: "v1.12.0"}, {Code: cluster.DoubtShadow}}
	wantDoubts(t, open(t, cp.Admin).Origin(), doubts...)
	_, saved := snapshot(t, cp.Admin.Kubeconfig)
	wantDoubts(t, saved, doubts...)
	if context := contextOf(t, cp.Admin.Kubeconfig); session.Origin.Context != context || saved.Context != context {
		t.Errorf("contexts %q and %q, want %q", session.Origin.Context, saved.Context, context)
	}
}
