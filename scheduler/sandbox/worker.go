package sandbox

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/dop251/goja"
)

// workerName is the first argument that makes any program a worker.
const workerName = "vcdebug-scripts"

func init() {
	if len(os.Args) == 1 && os.Args[0] == workerName {
		serve()
		os.Exit(0)
	}
}

func serve() {
	// Ctrl-C reaches the whole process group, and the parent may want to finish its session.
	signal.Ignore(os.Interrupt)
	// A replay must not depend on where it runs.
	time.Local = time.UTC
	calls := gob.NewDecoder(os.Stdin)
	dog := &watchdog{outcomes: gob.NewEncoder(os.Stdout)}
	var programs programs
	for {
		var call Call
		if calls.Decode(&call) != nil {
			return
		}
		vm := goja.New()
		dog.begin(vm, call.Limits)
		outcome, line := evaluate(vm, &programs, &call)
		dog.end(outcome, line)
		// One script's garbage must not count against the next.
		if memoryInUse() > call.Limits.Memory/4 {
			runtime.GC()
		}
	}
}

const (
	watchInterval = 2 * time.Millisecond
	// graceChecks is how often an interrupted script is given the chance to
	// stop and tell its line.
	graceChecks = 5
)

// A watchdog answers for a run, with its outcome or with the limit it broke.
type watchdog struct {
	mu       sync.Mutex
	outcomes *gob.Encoder
	timer    *time.Timer
	// vm is nil between runs.
	vm      *goja.Runtime
	limits  Limits
	started time.Duration
	broken  string
	graces  int
}

func (d *watchdog) begin(vm *goja.Runtime, limits Limits) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.vm, d.limits, d.started = vm, limits, processorTime()
	if d.timer == nil {
		d.timer = time.AfterFunc(watchInterval, d.check)
	}
	d.timer.Reset(watchInterval)
}

func (d *watchdog) check() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.vm == nil {
		return
	}
	d.measure()
	if d.broken != "" {
		d.vm.Interrupt(nil)
		d.graces++
		if d.graces > graceChecks {
			d.cutOff(0)
		}
	}
	d.timer.Reset(watchInterval)
}

func (d *watchdog) measure() {
	switch {
	case d.broken != "":
	case memoryInUse() > d.limits.Memory:
		d.broken = fmt.Sprintf("it used more than %d MiB", d.limits.Memory>>20)
	case processorTime()-d.started > d.limits.Time:
		d.broken = fmt.Sprintf("it ran for more than %v", d.limits.Time)
	}
}

// end reports the outcome. The line is where the script was interrupted, or 0.
func (d *watchdog) end(outcome Outcome, line int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.vm = nil
	d.timer.Stop()
	d.measure()
	if d.broken != "" {
		d.cutOff(line)
	}
	outcome.Spent = processorTime() - d.started
	// If the parent is gone, the next read ends the worker.
	_ = d.outcomes.Encode(outcome)
}

// cutOff ends the process, which alone stops a built-in and frees its memory.
func (d *watchdog) cutOff(line int) {
	// The parent takes silence for a crash.
	_ = d.outcomes.Encode(Outcome{CutOff: d.broken + atLine(line)})
	os.Exit(0)
}

func memoryInUse() uint64 {
	samples := [...]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples[:])
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
