//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// A recorder serves a trace as vcdebug-scheduler does, but runs a session or
// fails only when a script says so.
type recorder struct {
	server *httptest.Server
	// handler is nil while it is unreachable.
	handler atomic.Pointer[http.Handler]
	serving http.Handler

	sim     *simulation.Simulation
	leaders int
	writer  *trace.Writer
	feed    *remote.Feed
}

type recorderKey struct{}

var recorderCommands = map[string]func(*testscript.TestScript, bool, []string){
	"recorder": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Value(recorderKey{}).(*recorder).do(ts, args)
	},
	"cut-between": cutBetween,
}

// do is "recorder start FILE", which sets $SCHEDULER, "recorder run N",
// "recorder lose N", and "recorder down", "up", "stop" or "new-leader".
func (r *recorder) do(ts *testscript.TestScript, args []string) {
	count, _ := strconv.Atoi(args[len(args)-1])
	switch args[0] {
	case "start":
		r.start(ts, args[1])
	case "run":
		for range count {
			session := r.sim.Step(scheduler.Options{}).Session
			session.Origin = cluster.Origin{Kind: cluster.FromScheduler, Name: r.feed.Status().Identity}
			ts.Check(r.writer.Append(session))
			r.feed.Update(func(s *remote.Status) { s.Latest = session.ID })
		}
	case "lose":
		ts.Check(r.writer.AppendNote(trace.Note{Kind: trace.NoteGap, Text: "the disk was full", Missing: uint64(count)}))
	case "down":
		r.handler.Store(nil)
		r.server.CloseClientConnections()
	case "up":
		r.handler.Store(new(r.serving))
	case "stop":
		ts.Check(r.writer.Close())
	case "new-leader":
		r.lead(ts)
	default:
		ts.Fatalf("the recorder cannot %s", args[0])
	}
}

func (r *recorder) start(ts *testscript.TestScript, path string) {
	in, _, err := cluster.Read(ts.MkAbs(path))
	ts.Check(err)
	first, err := scheduler.Prepare(in)
	ts.Check(err)
	r.sim = simulation.Start(first)
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handler := r.handler.Load()
		if handler == nil {
			panic(http.ErrAbortHandler)
		}
		(*handler).ServeHTTP(w, request)
	}))
	ts.Defer(r.server.Close)
	ts.Setenv("SCHEDULER", r.server.URL)
	r.lead(ts)
}

func (r *recorder) lead(ts *testscript.TestScript) {
	r.leaders++
	identity := fmt.Sprint("leader-", r.leaders)
	writer, err := trace.NewWriter(ts.MkAbs(identity), trace.WriterOptions{})
	ts.Check(err)
	ts.Defer(func() { ts.Check(writer.Close()) })
	r.writer, r.feed = writer, new(remote.Feed)
	r.feed.Update(func(s *remote.Status) { s.Identity, s.Log, s.Active = identity, identity, true })
	r.serving = remote.Handler(os.DirFS(ts.MkAbs(identity)), r.feed)
}

// cutBetween is "cut-between SHORTER LONGER": of two traces of one segment
// each, it cuts the longer off halfway between their ends.
func cutBetween(ts *testscript.TestScript, _ bool, dirs []string) {
	var segment string
	var sizes int
	for _, dir := range dirs {
		segments, err := filepath.Glob(filepath.Join(ts.MkAbs(dir), "*"+trace.SegmentSuffix))
		ts.Check(err)
		segment = segments[0]
		sizes += len(ts.ReadFile(segment))
	}
	ts.Check(os.Truncate(segment, int64(sizes/2)))
}
