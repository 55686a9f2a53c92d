package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/cert"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

func TestUnusableTraceFolderDoesNotStopScheduling(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	job := gang{name: "job", pods: 2, cpus: 1}
	r.apply(job.yaml())
	p := r.newReplica()
	r.check(os.WriteFile(p.traceDir(), nil, 0o600))
	p.start()
	r.awaitRunning(job)
	r.check(same(p.metric("vcdebug_trace_failing"), 1))
	p.awaitMetric("vcdebug_trace_lost_sessions_total", 1)
	_, err := trace.OpenStore(p.client().Store(t.Context()))
	r.check(has(fmt.Sprint(err), "it cannot record its trace", p.traceDir(), "not a directory"))

	r.check(os.Remove(p.traceDir()))
	p.awaitNote(trace.NoteGap, "not a directory")
	p.awaitMetric("vcdebug_trace_sessions_total", 1)
	p.finish()
}

func TestLostTraceIsMadeAgain(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica().start()
	dir := p.traceDir()
	// remove deletes the segments but for the oldest that it spares.
	remove := func(spare int) {
		segments, err := filepath.Glob(filepath.Join(dir, "*"+trace.SegmentSuffix))
		r.check(err)
		for _, segment := range segments[min(spare, len(segments)-1):] {
			r.check(os.Remove(segment))
		}
	}
	for i, harm := range []func(){
		func() { r.check(os.RemoveAll(dir)) },
		func() { remove(0) },
		func() { r.check(errors.Join(os.Rename(dir, dir+".old"), os.MkdirAll(dir, 0o750))) },
		func() {
			p.finish()
			p.start().awaitMetric("vcdebug_trace_sessions_total", 1)
			remove(1)
		},
	} {
		p.awaitMetric("vcdebug_trace_sessions_total", p.metric("vcdebug_trace_sessions_total")+1)
		harm()
		job := gang{name: fmt.Sprint("job-", i), pods: 1, cpus: 1}
		r.apply(job.yaml())
		r.until("the scheduler serves a session with "+job.name, func() error {
			log, err := trace.OpenStore(p.client().Store(t.Context()))
			if err != nil {
				return err
			}
			latest, err := trace.Latest(log)
			if err != nil {
				return err
			}
			return same(latest.Input.Cluster.PodGroups().Get(namespace, job.name) != nil, true)
		})
		p.awaitNote(trace.NoteGap, "deleted or replaced")
		p.awaitMetric("vcdebug_trace_lost_sessions_total", 1)
	}
	p.finish()
	r.check(has(p.process.Log(), "The trace's files were deleted or replaced"))
	r.check(same(len(p.log().Damage()), 0))
}

func TestRunsInOneFolderAreToldApart(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica()
	run := func(p *replica, runs int) {
		t.Helper()
		p.start().awaitMetric("vcdebug_trace_sessions_total", 2)
		p.finish()
		r.check(same(len(trace.Runs(p.log().Summaries())), runs))
	}
	run(p, 1)
	run(p, 1)

	// To a scheduler, a cluster in which everything is new is another.
	r.check(r.cp.Client.CoreV1().Nodes().Delete(t.Context(), "a", metav1.DeleteOptions{}))
	r.check(r.cp.Dynamic.Resource(queues).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	r.addNodes(4, "a")
	run(p, 2)
	p.awaitNote(trace.NoteRun, "on another cluster")

	shadow := r.newShadow()
	shadow.volume = p.volume
	run(shadow, 3)
	p.awaitNote(trace.NoteRun, "by another scheduler")

	// A trace that is copied in has lower numbers, and answers as it is newer.
	newer := r.newReplica()
	run(newer, 1)
	r.check(os.CopyFS(p.traceDir(), os.DirFS(newer.traceDir())))
	opened, err := source.Open(t.Context(), source.Spec{Trace: p.traceDir()})
	r.check(err)
	last := trace.Runs(newer.log().Summaries())[0]
	r.check(same(opened.ID, last.Last))
	r.check(same(opened.Origin().Kind, cluster.FromScheduler))
	r.check(same(opened.Origin().TakenAt.Equal(last.To), true))
	r.check(oneHas(opened.Origin().WarningTexts, "The folder mixes 2 traces"))
}

func TestTraceStaysWithinItsRetention(t *testing.T) {
	const retention = 64 << 10
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica(fmt.Sprint("--trace-retention=", retention), "--schedule-period=1ms").start()
	for p.metric("vcdebug_trace_written_bytes_total") < 2*retention {
		p.stir()
		p.pass(2)
	}
	p.finish()
	size := int64(0)
	segments, err := os.ReadDir(p.traceDir())
	r.check(err)
	for _, segment := range segments {
		info, err := segment.Info()
		r.check(err)
		size += info.Size()
	}
	if first := p.log().Summaries()[0].ID; size > retention || first == 1 {
		t.Errorf("the folder has %d bytes and begins with session %d; want at most %d, and the oldest gone", size, first, retention)
	}
}

// stir puts some kilobytes that do not compress into the next session's input.
func (r *rig) stir() {
	r.Helper()
	var labels strings.Builder
	for i := range 128 {
		fmt.Fprintf(&labels, "noise-%d: x%x, ", i, noise(30))
	}
	r.apply(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: noisy, labels: {%s}}}", &labels))
}

// noise does not compress.
func noise(size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.Read(bytes) // It never fails.
	return bytes
}

func TestFollowerResumesAfterARestart(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica().start()
	p.awaitMetric("vcdebug_trace_sessions_total", 1)
	client := p.client()
	log, err := trace.OpenStore(client.Store(t.Context()))
	r.check(err)
	followUntilBound := func(job gang) {
		t.Helper()
		r.apply(job.yaml())
		ctx, cancel := context.WithTimeout(t.Context(), controlplane.Timeout)
		defer cancel()
		for _, err := range client.Follow(ctx) {
			r.check(err)
			_, err = log.Refresh()
			r.check(err)
			if slices.ContainsFunc(log.Summaries(), func(s trace.Summary) bool { return s.Binds == job.pods }) {
				return
			}
		}
		t.Fatalf("the stream never showed %s bound", job.name)
	}
	followUntilBound(gang{name: "before", pods: 1, cpus: 1})
	p.process.Kill()
	p.start()
	followUntilBound(gang{name: "after", pods: 2, cpus: 1})
	for i, summary := range log.Summaries() {
		if summary.ID != uint64(i+1) && len(p.notes(trace.NoteGap)) == 0 {
			t.Fatalf("the follower missed session %d", i+1)
		}
		session, err := log.Session(summary.ID)
		r.check(err)
		p.verify(session)
	}
}

func TestAuthenticatedTraceAsksTheAPIServer(t *testing.T) {
	r := newRig(t)
	r.deploy("remote-trace.yaml")
	r.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: readers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vcdebug-remote-reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: lab}]
`)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	r.check(err)
	pair := filepath.Join(t.TempDir(), "pair.pem")
	r.check(os.WriteFile(pair, slices.Concat(certificate, key), 0o600))
	p := r.newReplica("--trace-authenticate", "--tls-cert-file="+pair, "--tls-private-key-file="+pair).start()

	read := func(scheme, token string) error {
		bearer, err := transport.New(&transport.Config{BearerToken: token, TLS: transport.TLSConfig{CAData: certificate}})
		r.check(err)
		client, err := remote.NewClient(scheme+"://"+p.served, &http.Client{Transport: bearer})
		r.check(err)
		log, err := trace.OpenStore(client.Store(t.Context()))
		if err == nil {
			_, err = trace.Latest(log)
		}
		return err
	}
	tokenOf := func(name string) string {
		account, err := r.cp.ServiceAccount(t.Context(), namespace, name)
		r.check(err)
		return account.Config.BearerToken
	}
	reader, stranger := tokenOf("reader"), tokenOf("stranger")
	r.until("the reader is let in", func() error { return read("https", reader) })
	for _, c := range []struct{ scheme, token, complaint string }{
		{"https", stranger, "system:serviceaccount:lab:stranger may not get the non-resource URL /vcdebug/trace"},
		{"https", "expired", "does not accept this token"},
		{"https", "", "a Kubernetes bearer token is required"},
		{"http", "", "Bad Request"},
	} {
		if err := read(c.scheme, c.token); err == nil || !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("got %v, want %q", err, c.complaint)
		}
	}
	p.finish()
}
