// Package sandbox runs scoring scripts in a child process.
//
// The engine can interrupt JavaScript but not its own built-ins, so within the
// scheduler one regular expression could hang it and one string exhaust its
// memory. A child can be measured on its own, and ended. It is this same
// program: the package's init takes over when it is started as a worker.
package sandbox

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// Call is one run of a script. Its outcome depends on nothing else, unless it
// is cut off.
type Call struct {
	Source string
	// Pod, Node and Indicants are the JSON of pod.raw, node.raw and node.obi.
	Pod, Node, Indicants []byte
	Requested            Requested
	Now                  time.Time
	// Seed, with the pod's name, decides what Math.random returns.
	Seed   uint64
	Limits Limits
}

// Requested is node.cpuReq and node.memReq.
type Requested struct{ Millicores, Bytes int64 }

// Limits bounds a run.
type Limits struct {
	// Time is processor time, so that a busy machine cuts nothing off.
	Time   time.Duration
	Memory uint64
}

// Outcome is what a run came to.
type Outcome struct {
	// Result is from 0 to 100, and 0 if there is an Error.
	Result  int32
	Error   string
	Console []string
	// Unparsable is set if no run of this source can succeed.
	Unparsable bool
	// Reads and ReadRequested say what the outcome depends on, of all that
	// differs between the runs for one node.
	Reads         Reads
	ReadRequested bool

	// CutOff says why the run was stopped, which voids the fields above.
	CutOff string
	Spent  time.Duration
}

// silenceTimeout is how long past its limit a silent worker is waited for.
const silenceTimeout = 20 * time.Second

// idle holds the workers that wait for a call. They end with this process,
// when their input closes.
var idle struct {
	sync.Mutex
	workers []*worker
}

// Run calls the script's function score. It is safe for concurrent use.
func Run(call *Call) Outcome {
	// A worker that was ended while it waited is no fault of this script.
	if w := takeIdle(); w != nil {
		if outcome, answered := w.run(call); answered {
			return outcome
		}
	}
	w, err := startWorker()
	if err != nil {
		return Outcome{CutOff: fmt.Sprintf("the process for scripts did not start: %v", err)}
	}
	outcome, _ := w.run(call)
	return outcome
}

func takeIdle() *worker {
	idle.Lock()
	defer idle.Unlock()
	last := len(idle.workers) - 1
	if last < 0 {
		return nil
	}
	w := idle.workers[last]
	idle.workers = idle.workers[:last]
	return w
}

type worker struct {
	process  *exec.Cmd
	calls    *gob.Encoder
	outcomes *gob.Decoder
}

func startWorker() (*worker, error) {
	program, err := ownProgram()
	if err != nil {
		return nil, err
	}
	// The second thread lets the watchdog run beside a busy built-in.
	process := &exec.Cmd{Path: program, Args: []string{workerName}, Env: []string{"GOMAXPROCS=2"}}
	var input io.Writer
	var output io.Reader
	if input, err = process.StdinPipe(); err != nil {
		return nil, err
	}
	if output, err = process.StdoutPipe(); err != nil {
		return nil, err
	}
	return &worker{process, gob.NewEncoder(input), gob.NewDecoder(output)}, process.Start()
}

func ownProgram() (string, error) {
	// This name stays valid when an upgrade replaces the file.
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil && runtime.GOOS == "linux" {
		return running, nil
	}
	return os.Executable()
}

// run leaves the worker idle or ended.
func (w *worker) run(call *Call) (outcome Outcome, answered bool) {
	deadline := time.AfterFunc(call.Limits.Time+silenceTimeout, func() { _ = w.process.Process.Kill() })
	answered = w.calls.Encode(call) == nil && w.outcomes.Decode(&outcome) == nil
	late := !deadline.Stop()
	switch {
	case late:
		outcome, answered = Outcome{CutOff: "it did not answer in time"}, true
	case !answered:
		outcome = Outcome{CutOff: "it crashed the engine"}
	case outcome.CutOff == "":
		idle.Lock()
		defer idle.Unlock()
		idle.workers = append(idle.workers, w)
		return outcome, true
	}
	// It may have ended already, and how it ended adds nothing.
	_ = w.process.Process.Kill()
	_ = w.process.Wait()
	return outcome, answered
}
