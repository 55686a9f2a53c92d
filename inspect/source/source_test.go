package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

const onePod = `
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, spec Spec) *Source {
	t.Helper()
	src, err := Open(t.Context(), spec)
	must(t, err)
	return src
}

// piped describes standard input, and any files beside it.
func piped(stdin string, beside ...string) Spec {
	return Spec{Files: append([]string{"-"}, beside...), Stdin: strings.NewReader(stdin)}
}

func (s Spec) with(o Overrides) Spec {
	s.Overrides = o
	return s
}

func historyOf(t *testing.T, src *Source) trace.History {
	t.Helper()
	history, err := src.History()
	must(t, err)
	return history
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestFilesTellTheTime(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: p, creationTimestamp: "2027-01-01T00:00:00Z"}, spec: {containers: [{name: c}]}`
	for files, want := range map[string]string{
		onePod: "2026-01-01T00:00:00Z",
		`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: ObservabilityIndicant, metadata: {name: cpu},
			status: {metrics: {cpu: [{records: [{timestamp: 1767614400000, value: "1"}]}]}}}`: "2026-01-05T12:00:00Z",
		pod + "}": "2027-01-02T00:00:00Z",
		pod + `, status: {conditions: [{type: PodScheduled, status: "False", lastTransitionTime: "2027-01-01T03:00:00Z"}]}}`: "2027-01-01T03:00:00Z",
	} {
		if got := open(t, piped("---\n"+files)).Input().Now.Format(time.RFC3339); got != want {
			t.Errorf("%s: now = %s, want %s", files, got, want)
		}
	}
}

func TestTrace(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	record := func() {
		session, err := open(t, piped(onePod)).Session()
		must(t, err)
		session.Origin = cluster.Origin{Kind: cluster.FromScheduler, Name: "s-0"}
		must(t, writer.Append(session))
	}
	record()
	record()
	src := open(t, Spec{Trace: dir})
	record()
	must(t, writer.Close())
	var last trace.Update
	for update := range src.Follow(t.Context()) {
		last = update
	}
	if sessions := len(historyOf(t, src).Summaries()); sessions != 3 || !strings.Contains(last.Notice, "closed its trace") {
		t.Errorf("followed to %d sessions and %q", sessions, last.Notice)
	}
}

func TestFollowingOutlastsARotation(t *testing.T) {
	written, followed := t.TempDir(), t.TempDir()
	writer, err := trace.NewWriter(written, trace.WriterOptions{SegmentSize: 1})
	must(t, err)
	const sessions = 20
	for i := range sessions {
		session, err := open(t, piped(strings.Replace(onePod, "name: p", fmt.Sprint("name: p", i), 1))).Session()
		must(t, err)
		must(t, writer.Append(session))
	}
	must(t, writer.Close())
	segments, err := filepath.Glob(filepath.Join(written, "*"+trace.SegmentSuffix))
	if must(t, err); len(segments) < 2 {
		t.Fatalf("the segments are %q", segments)
	}
	arrive := func(segments ...string) {
		for _, segment := range segments {
			must(t, os.Rename(segment, filepath.Join(followed, filepath.Base(segment))))
		}
	}
	arrive(segments[0])
	src := open(t, Spec{Trace: followed})
	if src.Follow == nil {
		t.Fatal("a trace between two segments passes for closed")
	}
	arrive(segments[1:]...)
	updates := slices.Collect(src.Follow(t.Context()))
	if got := len(historyOf(t, src).Summaries()); got != sessions {
		t.Errorf("followed to %d sessions: %+v", got, updates)
	}
}
