//go:build linux && (amd64 || arm64)

package capture

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/terminal"
	"github.com/vcdebug/vcdebug/inspect/derive"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

var keepLate = flag.String("keep-late", "", "keep stock Volcano's session of the late gang in this new `folder`")

func TestUntil(t *testing.T) {
	eachScheduler(t, func(t *testing.T, r *rig) {
		t.Run("a gang yet to come", r.testLateGang)
		t.Run("a condition", r.testCondition)
		t.Run("never met", r.testNeverMet)
		t.Run("a job without a queue", r.testQueueless)
		t.Run("in the TUI", r.testOpensAtTheHit)
		t.Run("an eviction", r.testVictim)
	})
}

// startWaiting starts a capture, and returns once it says that it waits. end returns all that it has said.
func (r *rig) startWaiting(t *testing.T, terms string, args ...string) (command *exec.Cmd, end func() (string, error)) {
	t.Helper()
	command = r.attach(t, append([]string{"--yes", "--until", terms, "--timeout=2m"}, args...)...)
	pipe, err := command.StdoutPipe()
	must(t, err)
	command.Stderr = command.Stdout
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	var said strings.Builder
	output := bufio.NewReader(pipe)
	for !strings.Contains(said.String(), "Waiting for a session") {
		line, err := output.ReadString('\n')
		if said.WriteString(line); err != nil {
			t.Fatalf("it did not wait:\n%s", &said)
		}
	}
	return command, func() (string, error) {
		_, err := io.Copy(&said, output)
		t.Log(said.String())
		return terminal.Unwrapped(said.String()), cmp.Or(err, command.Wait())
	}
}

// submit makes the PodGroup last, so that one session admits and binds the gang.
func (r *rig) submit(t *testing.T, name string) {
	var manifests strings.Builder
	for i := range 3 {
		fmt.Fprintf(&manifests, `---
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s-%[2]d, namespace: lab, annotations: {scheduling.k8s.io/group-name: %[1]s}},
 spec: {schedulerName: volcano, containers: [{name: main, image: work, resources: {requests: {cpu: 10m}}}]}}
`, name, i)
	}
	must(t, r.Apply(t.Context(), manifests.String()))
	r.bindCanary(t)
	must(t, r.Apply(t.Context(), fmt.Sprintf(`---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: lab},
 spec: {minMember: 3, queue: default, minResources: {cpu: 30m}}}`, name)))
}

func expectSaid(t *testing.T, said string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(said, want) {
			t.Errorf("it did not say %q", want)
		}
	}
}

// onlySession returns what was kept. The input of stock Volcano's was read at its end, and must be that of its beginning.
func onlySession(t *testing.T, dir string) *trace.Session {
	t.Helper()
	log, err := trace.OpenLog(dir)
	must(t, err)
	s, err := trace.Latest(log)
	if must(t, err); len(log.Summaries()) != 1 {
		t.Errorf("it kept %d sessions", len(log.Summaries()))
	}
	expectAgreement(t, s)
	return s
}

func expectAgreement(t *testing.T, captured *trace.Session) {
	t.Helper()
	s, err := derive.Session(t.Context(), captured)
	if must(t, err); s.Check != nil && !s.Check.Agrees() {
		t.Error(narrate.Check(s.Check))
		for i, e := range s.Events {
			t.Log(i+1, strings.Repeat(" ", int(e.Depth)), narrate.Event(s, i))
		}
	}
}

func (r *rig) testLateGang(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "trace")
	if r.traceDir == "" {
		dir = cmp.Or(*keepLate, dir)
	}
	// The hits of all the sessions that pass are more than one may have.
	_, end := r.startWaiting(t, "job=lab/late commit", "--trace-out", dir, "--max-hits=150")
	r.bindCanary(t)
	r.submit(t, "late")
	said, err := end()
	must(t, err)
	expectSaid(t, said, "1 with the job", "Captured 1 session", "meets the terms: commit: 3 allocations", "--session 1 --step ")
	s := onlySession(t, dir)
	if !slices.ContainsFunc(s.Events, func(e trace.Event) bool { return e.Kind == trace.KindAdmit && e.Job == "lab/late" }) {
		t.Errorf("the gang was not admitted in it: %q", steps(s))
	}
	r.stillSchedules(t)
	binds, _ := decisions([]*trace.Session{s})
	for i := range 3 {
		name := fmt.Sprint("lab/late-", i)
		if pod := s.Input.Cluster.Pods().Named(name); pod == nil || !pod.Waiting() || binds[name] == "" || binds[name] != r.binds(t)[name] {
			t.Errorf("%s went to %q; the capture says %q, and has it as %+v", name, r.binds(t)[name], binds[name], pod)
		}
	}
	expectOutput(t, r.plugin(t, "trace", "verify", "--trace", dir), true, "1 of 1 ")
	shared := filepath.Join(t.TempDir(), "shared")
	expectOutput(t, r.plugin(t, "trace", "save", shared, "--redact", "--trace", dir), true)
	expectOutput(t, r.plugin(t, "trace", "verify", "--trace", shared), true, "1 of 1 ")
}

func (r *rig) testCondition(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "trace")
	_, end := r.startWaiting(t, `job=c*-* allocate if pod.metadata.name == "cond-b-1"`, "--no-compare", "--trace-out", dir)
	r.submit(t, "cond-a")
	r.submit(t, "cond-b")
	said, err := end()
	must(t, err)
	expectSaid(t, said, "meets the terms: allocate lab/cond-b-1")
	onlySession(t, dir)
}

func (r *rig) testNeverMet(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "trace")
	// The job is there and waits, so each session is followed.
	_, end := r.startWaiting(t, "job=greedy commit", "--no-compare", "--trace-out", dir, "--timeout=2s")
	if said, err := end(); err == nil {
		t.Error("it succeeded")
	} else {
		expectSaid(t, said, "Captured 0 sessions", "the time limit passed", "no session met the terms")
	}
	r.stillSchedules(t)

	command, end := r.startWaiting(t, "job=absent", "--no-compare", "--trace-out", dir)
	r.bindCanary(t)
	must(t, command.Process.Signal(os.Interrupt))
	if said, _ := end(); command.ProcessState.ExitCode() != 130 {
		t.Errorf("after Ctrl-C: %v", command.ProcessState)
	} else {
		expectSaid(t, said, "0 with the job", "interrupted")
	}
	r.stillSchedules(t)
	if r.traceDir == "" {
		expectOutput(t, r.attach(t, "--until=share-round", "--trace-out", dir), false, "does not record the rounds")
	}
}

func (r *rig) testQueueless(t *testing.T) {
	for _, terms := range []string{"job=lost skip", "code=QueueMissing"} {
		expectOutput(t, r.attach(t, "--yes", "--no-compare", "--until", terms, "--timeout=1m", "--trace-out", t.TempDir()), true,
			"meets the terms: skip job lab/lost: queue nowhere does not exist")
	}
	if r.traceDir == "" {
		command, end := r.startWaiting(t, "job=lost commit", "--no-compare", "--trace-out", t.TempDir())
		r.bindCanary(t)
		r.bindCanary(t)
		must(t, command.Process.Signal(os.Interrupt))
		said, _ := end()
		expectSaid(t, said, "The job's queue nowhere does not exist")
	}
}

func (r *rig) testOpensAtTheHit(t *testing.T) {
	command := r.attach(t, "--yes", "--no-compare", "--until", "job=wide discard")
	command.Env = append(command.Env, "TERM=xterm-256color")
	screen, err := terminal.Start(command, 80, 24)
	must(t, err)
	defer screen.Close()
	last, err := screen.Await(func(s terminal.Screen) bool { return strings.Contains(s.Text, "job lab/wide › discard") })
	if t.Log(last.Text); err != nil {
		t.Fatal(err)
	}
}

// testVictim waits for a job that does not itself wait.
func (r *rig) testVictim(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "trace")
	_, end := r.startWaiting(t, "job=filler evict", "--no-compare", "--trace-out", dir)
	must(t, r.Apply(t.Context(), fixture(t, "arrivals.yaml")))
	said, err := end()
	must(t, err)
	expectSaid(t, said, "meets the terms: evict lab/filler-0")
	if victim := onlySession(t, dir).Input.Cluster.Pods().Named("lab/filler-0"); victim.DeletionTimestamp != nil {
		t.Error("the input has the victim leaving already")
	}
}
