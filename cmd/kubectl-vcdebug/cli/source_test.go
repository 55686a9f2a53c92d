package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

const onePod = `
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
`

func mustNot(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tryOpen(t *testing.T, stdin string, args ...string) (*opened, error) {
	cmd := new(cobra.Command)
	cmd.SetContext(t.Context())
	cmd.SetIn(strings.NewReader(stdin))
	flags := addSourceFlags(cmd)
	if err := cmd.ParseFlags(args); err != nil {
		return nil, err
	}
	return flags.open(cmd)
}

func mustOpen(t *testing.T, stdin string, args ...string) *opened {
	t.Helper()
	src, err := tryOpen(t, stdin, args...)
	mustNot(t, err)
	return src
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	mustNot(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestBadFlags(t *testing.T) {
	empty, refused := fileWith(t, "\n"), fileWith(t, "actions: alocate")
	for want, args := range map[string][]string{
		"-f and --trace each name a source":   {"-f", "a", "--trace", "b"},
		"files are always re-run":             {"-f", "a", "--rerun"},
		"a re-run has none":                   {"-f", "a", "--session", "1"},
		"use a whole number":                  {"-f", "-", "--seed", "-1"},
		"use a time such as":                  {"-f", "-", "--now", "yesterday"},
		"use volcano-1.9 to volcano-1.16":     {"-f", "-", "--behavior", "yarn"},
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
	in := mustOpen(t, onePod, "-f", "-", "-n", "lab", "--seed", "7", "--now", "2027-02-03", "--scheduler-conf", config).Input()
	if in.Seed != 7 || in.Now.Format(time.DateOnly) != "2027-02-03" || in.Setup.Config != "actions: backfill" || in.Cluster.Pods().Get("lab", "p") == nil {
		t.Errorf("input = %+v", in)
	}
}

func TestKubectlArgsGiveTheClusterAndUserButNoCredentials(t *testing.T) {
	cmd := new(cobra.Command)
	flags := addSourceFlags(cmd)
	err := cmd.ParseFlags([]string{"--context=prod", "--server=https://me:secret@host", "--token=secret", "--client-key=path", "--as=ann", "--as-group=ml", "-n=lab"})
	mustNot(t, err)
	want := "--context prod --server https://host --client-key path --as ann --as-group ml --token YOUR-TOKEN"
	if got := flags.kubectlArgs(); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("args = %q", got)
	}
}

func TestTheSourceLineOfATrace(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	mustNot(t, err)
	for range 2 {
		session, err := mustOpen(t, onePod, "-f", "-").Session()
		mustNot(t, err)
		session.Origin = cluster.Origin{Kind: cluster.FromScheduler, Name: "s-0"}
		mustNot(t, writer.Append(session))
	}
	mustNot(t, writer.Close())
	for want, args := range map[string][]string{
		"Source: session 2 of " + dir + ", recorded by vcdebug-scheduler s-0":    nil,
		"Source: session 1 of " + dir + ", recorded by vcdebug-scheduler s-0":    {"--session=1"},
		"Source: the input of session 2 at 2026-01-01 00:00 UTC, re-run locally": {"--seed=1"},
	} {
		if got := mustOpen(t, "", append(args, "--trace", dir)...).line(); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTheSourceLineHoldsNoCredential(t *testing.T) {
	var flags sourceFlags
	flags.SchedulerURL = "https://user:password@scheduler.example:8443/?token=secret"
	if got := flags.via(); got != "at https://scheduler.example:8443" {
		t.Errorf("via = %q", got)
	}
}

func TestATraceWithNoSoundSessionIsStillReportedOn(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	mustNot(t, err)
	session, err := mustOpen(t, onePod, "-f", "-").Session()
	mustNot(t, err)
	mustNot(t, errors.Join(writer.Append(session), writer.Close()))
	segments, err := filepath.Glob(filepath.Join(dir, "*"+trace.SegmentSuffix))
	mustNot(t, err)
	content, err := os.ReadFile(segments[0])
	mustNot(t, err)
	for name, at := range map[string]int{"the header": 0, "the session": len(content) / 3} {
		damaged := slices.Clone(content)
		damaged[at] ^= 0xff
		mustNot(t, os.WriteFile(segments[0], damaged, 0o600))
		if _, err := tryOpen(t, "", "--trace", dir); !errors.As(err, new(trace.Damage)) {
			t.Errorf("%s: a question about a session gets the error %v", name, err)
		}
		out, root := new(bytes.Buffer), newRootCommand()
		root.SetOut(out)
		root.SetArgs([]string{"trace", "verify", "--trace", dir, "-o", "json"})
		err := root.ExecuteContext(t.Context())
		var printed struct {
			OK     bool
			Damage []trace.Damage
		}
		if json.Unmarshal(out.Bytes(), &printed) != nil || printed.OK || len(printed.Damage) == 0 || !errors.Is(err, errFailed) {
			t.Errorf("%s: verify ends in %v, having printed %q", name, err, out)
		}
	}
}
