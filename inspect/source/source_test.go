package source

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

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

func parse(args ...string) (*Flags, error) {
	flags, set := NewFlags(), pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags.Register(set)
	return flags, set.Parse(args)
}

func tryOpen(t *testing.T, stdin string, args ...string) (*Source, error) {
	t.Helper()
	flags, err := parse(args...)
	if err != nil {
		return nil, err
	}
	src, err := flags.Open(t.Context(), strings.NewReader(stdin), io.Discard)
	if err == nil {
		t.Cleanup(src.Close)
	}
	return src, err
}

func open(t *testing.T, stdin string, args ...string) *Source {
	t.Helper()
	src, err := tryOpen(t, stdin, args...)
	must(t, err)
	return src
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestBadFlags(t *testing.T) {
	empty, refused := fileWith(t, "\n"), fileWith(t, "actions: alocate")
	for want, args := range map[string][]string{
		"-f and --trace each name a source":   {"-f", "a", "--trace", "b"},
		"are for a live cluster, not for -f":  {"-f", "a", "--rerun"},
		"a re-run has none":                   {"-f", "a", "--session", "1"},
		"use a whole number":                  {"-f", "-", "--seed", "-1"},
		"use a time such as":                  {"-f", "-", "--now", "yesterday"},
		"use volcano-1.15 or kube-batch":      {"-f", "-", "--behavior", "yarn"},
		"cannot be negative":                  {"-f", "-", "--chunk-size", "-1"},
		"is empty":                            {"-f", "-", "--scheduler-conf", empty},
		`no action "alocate"`:                 {"-f", "-", "--scheduler-conf", refused},
		"no kubeconfig was found":             {"--kubeconfig", empty},
		"only to an https:// --scheduler-url": {"--scheduler-url", "http://127.0.0.1:0", "--token", "t"},
	} {
		if _, err := tryOpen(t, onePod, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", args, err, want)
		}
	}
}

func TestFlagsChangeTheInput(t *testing.T) {
	config := fileWith(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {volcano-scheduler.conf: 'actions: backfill'}}")
	in := open(t, onePod, "-f", "-", "-n", "lab", "--seed", "7", "--now", "2027-02-03", "--scheduler-conf", config).Input
	if in.Seed != 7 || in.Now.Format(time.DateOnly) != "2027-02-03" || in.Setup.Config != "actions: backfill" || in.Cluster.Pods().Get("lab", "p") == nil {
		t.Errorf("input = %+v", in)
	}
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
		if got := open(t, "---\n"+files, "-f", "-").Input.Now.Format(time.RFC3339); got != want {
			t.Errorf("%s: now = %s, want %s", files, got, want)
		}
	}
}

func TestTrace(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	record := func() {
		session, err := open(t, onePod, "-f", "-").Session()
		must(t, err)
		session.Origin = cluster.Origin{Kind: cluster.FromScheduler, Name: "s-0"}
		must(t, writer.Append(session))
	}
	record()
	record()
	for want, args := range map[string][]string{
		"Source: session 2 of " + dir + ", recorded by vcdebug-scheduler s-0":    nil,
		"Source: session 1 of " + dir + ", recorded by vcdebug-scheduler s-0":    {"--session=1"},
		"Source: the input of session 2 at 2026-01-01 00:00 UTC, re-run locally": {"--seed=1"},
	} {
		if got := open(t, "", append(args, "--trace", dir)...).Line(); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	src := open(t, "", "--trace", dir)
	record()
	must(t, writer.Close())
	var last Update
	for last, err = range src.Follow(t.Context()) {
		must(t, err)
	}
	if sessions := len(src.Log.Summaries()); sessions != 3 || !strings.Contains(last.Notice, "closed its trace") {
		t.Errorf("followed to %d sessions and %q", sessions, last.Notice)
	}
}

func TestKubectlArgsGiveTheClusterAndUserButNoCredentials(t *testing.T) {
	flags, err := parse("--context=prod", "--server=https://me:secret@host", "--token=secret", "--client-key=path", "--as=ann", "--as-group=ml", "-n=lab")
	must(t, err)
	want := "--context prod --server https://host --client-key path --as ann --as-group ml --token YOUR-TOKEN"
	if got := flags.KubectlArgs(); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("args = %q", got)
	}
}
