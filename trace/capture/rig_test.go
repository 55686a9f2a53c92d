//go:build linux && (amd64 || arm64)

package capture

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/own"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
	"github.com/vcdebug/vcdebug/trace/capture/volcano"
)

// panicVariable makes the tracer panic between two hits.
const panicVariable = "CAPTURE_TEST_PANIC"

var binaries string

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == TracerCommand {
		tables := []*probe.Table{volcano.Table(), own.Table()}
		if os.Getenv(panicVariable) != "" {
			for _, table := range tables {
				sound := table.NewRecorder
				table.NewRecorder = func(focus probe.Focus) probe.Recorder { return &panicking{Recorder: sound(focus)} }
			}
		}
		if serve(os.Args[2], tables, neverMet) != nil {
			os.Exit(1)
		}
		return
	}
	var err error
	if binaries, err = os.MkdirTemp("", "capture-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	m.Run()
}

// neverMet waits for a commit of the job that the terms name, and takes none.
func neverMet(job string) (Terms, error) {
	shows := func(*trace.Session, func(string) bool) bool { return false }
	return Terms{Wanted: probe.Wanted{Job: probe.Focus(job), Kinds: []trace.Kind{trace.KindCommit}, Shows: shows}}, nil
}

type panicking struct {
	probe.Recorder
	calls int
}

func (p *panicking) Finished() int {
	if p.calls++; p.calls == 3 {
		panic("as the test asked")
	}
	return p.Recorder.Finished()
}

var buildPrograms = sync.OnceValue(func() error {
	output, err := exec.Command("go", "build", "-o", binaries+"/", "../../cmd/...").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func program(tb testing.TB, name string) string {
	tb.Helper()
	must(tb, buildPrograms())
	return filepath.Join(binaries, name)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(content)
}

// ample is a budget that no test spends, however busy the machine.
var ample = probe.Budget{Sessions: 1 << 20, Hits: 1 << 30, Pause: time.Hour, Timeout: 5 * time.Minute}

// rig is a scheduler at work on testdata/cluster.yaml.
type rig struct {
	*controlplane.ControlPlane
	scheduler *controlplane.Process
	// traceDir is empty for stock Volcano.
	traceDir string
	canaries int
}

// eachScheduler runs a test against vcdebug-scheduler and against stock Volcano.
func eachScheduler(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("vcdebug", func(t *testing.T) {
		r := newRig(t)
		r.traceDir = t.TempDir()
		r.scheduler = startOwn(t, r.ControlPlane, fixture(t, "volcano-scheduler.conf"), "--trace-dir="+r.traceDir, "--schedule-period=250ms")
		r.stillSchedules(t)
		test(t, r)
	})
	t.Run("volcano", func(t *testing.T) {
		controlplane.NeedVolcano(t, controlplane.VolcanoScheduler)
		r := newRig(t)
		var err error
		r.scheduler, err = r.StartVolcanoScheduler(fixture(t, "volcano-scheduler.conf"), "--schedule-period=250ms")
		must(t, err)
		r.stillSchedules(t)
		test(t, r)
	})
}

func startOwn(tb testing.TB, cp *controlplane.ControlPlane, config string, args ...string) *controlplane.Process {
	path := filepath.Join(tb.TempDir(), "volcano-scheduler.conf")
	must(tb, os.WriteFile(path, []byte(config), 0o600))
	process, err := cp.Run("vcdebug-scheduler", program(tb, "vcdebug-scheduler"), append([]string{
		"--kubeconfig=" + cp.Admin.Kubeconfig, "--leader-elect=false", "--scheduler-conf=" + path,
		"--listen-address=" + controlplane.FreeAddress(), "--healthz-address=" + controlplane.FreeAddress(), "--trace-address=" + controlplane.FreeAddress(),
	}, args...)...)
	must(tb, err)
	return process
}

func needRoot(tb testing.TB) {
	if os.Geteuid() != 0 {
		tb.Skip("only root may insert probes")
	}
}

func newRig(t *testing.T) *rig {
	needRoot(t)
	r := &rig{ControlPlane: controlplane.New(t)}
	in, _, err := cluster.Read("testdata/cluster.yaml")
	must(t, err)
	must(t, r.Load(t.Context(), in.Cluster))
	// Reading the file would have trimmed these secrets away.
	must(t, r.Apply(t.Context(), `---
{apiVersion: v1, kind: Pod, metadata: {name: secretive, namespace: lab,
  annotations: {kubectl.kubernetes.io/last-applied-configuration: s3cr3t, note: s3cr3t}},
 spec: {nodeName: node-4, containers: [{name: main, image: work, command: [s3cr3t], args: [s3cr3t], env: [{name: TOKEN, value: s3cr3t}]}]}}`))
	return r
}

// stillSchedules shows that the scheduler lives, untraced, and binds a new pod.
func (r *rig) stillSchedules(t *testing.T) {
	t.Helper()
	r.await(t, func() error { return untouched(r.scheduler.Pid) })
	r.bindCanary(t)
}

func (r *rig) bindCanary(t *testing.T) {
	t.Helper()
	r.canaries++
	name := fmt.Sprint("canary-", r.canaries)
	must(t, r.Apply(t.Context(), fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, namespace: lab, annotations: {scheduling.k8s.io/group-name: %[1]s}},
 spec: {schedulerName: volcano, containers: [{name: main, image: work, resources: {requests: {cpu: 1m}}}]}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %[1]s, namespace: lab}, spec: {minMember: 1, queue: default}}`, name)))
	r.await(t, func() error {
		if r.binds(t)["lab/"+name] == "" {
			return errors.New(name + " is not bound")
		}
		return nil
	})
}

func (r *rig) await(t *testing.T, check func() error) {
	t.Helper()
	must(t, r.scheduler.Await(t.Context(), check))
}

// binds returns the node of each bound pod, as the API server has it.
func (r *rig) binds(t *testing.T) map[string]string {
	t.Helper()
	pods, err := r.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	must(t, err)
	nodes := map[string]string{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Spec.NodeName != "" {
			nodes[cluster.NameOf(pod)] = pod.Spec.NodeName
		}
	}
	return nodes
}

var tracerLine = regexp.MustCompile(`TracerPid:\s*(\d+)`)

// tracerOf returns the thread that traces a process, or 0.
func tracerOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := tracerLine.FindSubmatch(status)
	if match == nil {
		return 0
	}
	tracer, _ := strconv.Atoi(string(match[1]))
	return tracer
}

// changedCode counts the bytes in which a process's code differs from its file's.
func changedCode(pid int) (changed int, err error) {
	file, err := elf.Open(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	if err != nil {
		return 0, err
	}
	defer memory.Close()
	if file.Type != elf.ET_EXEC {
		return 0, nil // Only the program that is not a scheduler is loaded at a random address.
	}
	section := file.Section(".text")
	original, err := section.Data()
	loaded := make([]byte, len(original))
	if err == nil {
		_, err = memory.ReadAt(loaded, int64(section.Addr))
	}
	for i := range loaded {
		if loaded[i] != original[i] {
			changed++
		}
	}
	return changed, err
}

// untouched says how a process shows signs of a debugger.
func untouched(pid int) error {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	changed, err := changedCode(pid)
	if err == nil && (changed > 0 || tracerOf(pid) != 0 || bytes.Contains(status, []byte("stop"))) {
		return fmt.Errorf("%d bytes of code are changed, and the status is:\n%s", changed, status)
	}
	return err
}

// awaitProbes waits until a process runs traced, with probes in it.
func awaitProbes(t *testing.T, pid int) {
	t.Helper()
	controlplane.Eventually(t, "the probes are set", func() error {
		changed, err := changedCode(pid)
		if status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)); changed == 0 || tracerOf(pid) == 0 || bytes.Contains(status, []byte("stop")) {
			return errors.Join(err, errors.New("not yet"))
		}
		return nil
	})
}

func (r *rig) evicted(t *testing.T, namespace, name string) error {
	pod, err := r.Client.CoreV1().Pods(namespace).Get(t.Context(), name, metav1.GetOptions{})
	if err == nil && pod.DeletionTimestamp == nil {
		return errors.New(name + " is not evicted")
	}
	return err
}

func (r *rig) awaitTracer(t *testing.T) {
	t.Helper()
	r.await(t, func() error {
		if tracerOf(r.scheduler.Pid) == 0 {
			return errors.New("not traced")
		}
		return nil
	})
}

func (r *rig) start(t *testing.T) *Tracer {
	t.Helper()
	tracer, err := Start(t.Context(), r.scheduler.Pid)
	must(t, err)
	t.Cleanup(tracer.Close)
	return tracer
}

func (r *rig) capture(t *testing.T, request Request) *Capture {
	t.Helper()
	captured, err := r.start(t).Capture(t.Context(), request)
	must(t, err)
	return captured
}

// captureInBackground returns the function that waits for the capture's end.
func captureInBackground(ctx context.Context, tracer *Tracer, budget probe.Budget) func() (*Capture, error) {
	var captured *Capture
	done := make(chan error, 1)
	go func() {
		var err error
		captured, err = tracer.Capture(ctx, Request{Budget: budget})
		done <- err
	}()
	return func() (*Capture, error) {
		err := <-done
		return captured, err
	}
}

// captureWhile captures for as long as a function runs.
func (r *rig) captureWhile(t *testing.T, tracer *Tracer, during func(stop func())) (*Capture, error) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	wait := captureInBackground(ctx, tracer, ample)
	r.awaitTracer(t)
	// A session that was under way is not followed, so let that one pass.
	r.bindCanary(t)
	r.bindCanary(t)
	during(stop)
	return wait()
}
