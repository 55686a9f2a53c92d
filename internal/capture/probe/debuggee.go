//go:build linux && (amd64 || arm64)

package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/go-delve/delve/pkg/proc"
	"github.com/go-delve/delve/pkg/proc/native"
)

// debuggee is a process under Delve. It is stopped except during run.
type debuggee struct {
	group  *proc.TargetGroup
	target *proc.Target
	// announce learns of each place before a breakpoint first stands there.
	announce func(Patch)
	patches  map[uint64]Patch
	lastID   int
}

func attach(pid int, announce func(Patch)) (*debuggee, error) {
	group, err := native.Attach(pid, nil, nil)
	if errors.Is(err, syscall.EPERM) {
		return nil, notPermitted(pid)
	} else if err != nil {
		return nil, fmt.Errorf("attaching to process %d: %w", pid, err)
	}
	d := &debuggee{group: group, target: group.Selected, announce: announce, patches: map[uint64]Patch{}}
	// Delve has set breakpoints of its own, where the process would crash. They
	// would make it hang instead, and Delve removes only those of one kind.
	for _, own := range d.target.Breakpoints().M {
		d.remember(Patch{own.Addr, own.OriginalData})
		for _, breaklet := range own.Breaklets {
			breaklet.Kind = proc.UserBreakpoint
		}
	}
	return d, nil
}

func (d *debuggee) remember(patch Patch) {
	d.patches[patch.Address] = patch
	d.announce(patch)
}

// arm leaves breakpoints at exactly the given addresses.
func arm[T any](d *debuggee, wanted map[uint64]T) error {
	set := d.target.Breakpoints().M
	for address, breakpoint := range set {
		if _, keep := wanted[address]; !keep {
			id := breakpoint.LogicalID()
			if err := d.target.ClearBreakpoint(address); err != nil {
				return err
			}
			// Delve walks its logical breakpoints at every stop.
			delete(d.group.LogicalBreakpoints, id)
		}
	}
	for address := range wanted {
		if set[address] == nil {
			if err := d.setBreakpoint(address); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *debuggee) setBreakpoint(address uint64) error {
	if _, known := d.patches[address]; !known {
		original := make([]byte, d.target.BinInfo().Arch.BreakpointSize())
		if _, err := d.target.Memory().ReadMemory(original, address); err != nil {
			return err
		}
		d.remember(Patch{address, original})
	}
	d.lastID++
	_, err := d.target.SetBreakpoint(d.lastID, address, proc.UserBreakpoint, nil)
	return err
}

// run lets the process run until it hits a breakpoint or ctx ends, and returns
// when every thread was running.
func (d *debuggee) run(ctx context.Context) (resumedAt time.Time, err error) {
	resumed, stopped, watched := make(chan struct{}), make(chan struct{}), make(chan time.Time, 1)
	d.group.ResumeNotify(resumed)
	go func() {
		// Delve forgets a request to stop that comes before it has resumed.
		select {
		case <-resumed:
		case <-stopped:
		}
		at := time.Now()
		select {
		case <-ctx.Done():
			_ = d.group.RequestManualStop() // It fails only if the process is gone, which Continue reports.
		case <-stopped:
		}
		watched <- at
	}()
	defer func() {
		close(stopped)
		resumedAt = <-watched
	}()
	return resumedAt, d.group.Continue()
}

// detach removes the breakpoints and lets the process go.
func (d *debuggee) detach() error {
	if alive, _ := d.target.Valid(); !alive {
		return nil
	}
	if err := arm[struct{}](d, nil); err != nil {
		return err
	}
	// Delve stops a process by sending it SIGTRAP. If a breakpoint stopped it
	// first, that signal is still to come, and would kill it once we are gone.
	for wait := time.Millisecond; trapPending(d.target.Pid()); wait *= 2 {
		ctx, cancel := context.WithTimeout(context.Background(), wait)
		_, err := d.run(ctx)
		cancel()
		if err != nil {
			return err
		}
	}
	// Likewise a SIGSTOP may be on its way to a thread; this cancels it.
	if err := syscall.Kill(d.target.Pid(), syscall.SIGCONT); err != nil {
		return err
	}
	return d.group.Detach(false)
}

// release ends the tracing whatever state Delve is in, and then checks the code.
func (d *debuggee) release(guard *Guard) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("detaching: %v", failure)
		}
		if _, restoring := guard.Restore(slices.Collect(maps.Values(d.patches))); err != nil {
			err = errors.Join(err, restoring)
		}
	}()
	return d.detach()
}
