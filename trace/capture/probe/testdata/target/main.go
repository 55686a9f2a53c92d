// Command target passes one value of each layout that a capture reads. It
// answers each line of its input, and with an argument it is busy.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"
)

var version = "v1.2.3"

// Go 1.25 describes a type only if a variable has it.
var nested = map[any]any{"k": []any{1}}

var failure = errors.New("as always")

type leaf struct {
	name  string
	level int8
}

type sample struct {
	Small, Large, Empty map[string]int
	ByScore             map[float64][]*leaf
	Boxed               []any
	When, Monotonic     time.Time
	Absent              *leaf
}

var held *sample

//go:noinline
func inspect(round int, s *sample) (string, error) {
	if round < 0 || s == nil {
		return "", nil
	}
	return version, failure
}

func main() {
	now := time.Now()
	held = &sample{
		Small: map[string]int{"a": 1, "b": 2}, Large: map[string]int{}, Empty: map[string]int{},
		ByScore: map[float64][]*leaf{1.5: {{"x", -3}}},
		Boxed:   []any{"text", 7, 2.5, true, nil, nested},
		When:    time.Unix(1767614400, 5), Monotonic: now.Add(time.Unix(1767614400, 0).Sub(now)),
	}
	// Enough to split the map into several tables, with holes.
	for i := range 6000 {
		held.Large[strconv.Itoa(i)] = i
	}
	for i := 1; i < 6000; i += 2 {
		delete(held.Large, strconv.Itoa(i))
	}
	asked := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			asked <- struct{}{}
		}
		os.Exit(0)
	}()
	fmt.Println("ready")
	for round := 0; ; round++ {
		call := func() { inspect(round, held) }
		if len(os.Args) > 1 && os.Args[1] == "busy" {
			busily(call)
		} else {
			call()
		}
		select {
		case <-asked:
			inspect(round, held)
			runtime.GC()
			fmt.Println("working")
		case <-time.After(time.Millisecond):
		}
	}
}

// busily makes a call on a thread that then ends, beside a loop that only a
// signal can preempt and a collection that must preempt it.
func busily(call func()) {
	var done atomic.Bool
	go func() {
		runtime.LockOSThread()
		call()
		done.Store(true)
	}()
	go runtime.GC()
	for !done.Load() {
	}
}
