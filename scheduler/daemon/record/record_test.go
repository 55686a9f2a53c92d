package record

import (
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// A slowLog waits for a word before it records a session.
type slowLog struct {
	*trace.Writer
	entered, proceed chan struct{}
}

func (l slowLog) Append(s *trace.Session) error {
	select {
	case l.entered <- struct{}{}:
	default:
	}
	<-l.proceed
	return l.Writer.Append(s)
}

func TestHungDiskLeavesAGapAndHoldsNobodyUp(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	if err != nil {
		t.Fatal(err)
	}
	disk := slowLog{writer, make(chan struct{}, 1), make(chan struct{})}
	var feed remote.Feed
	r := New(func() (Log, error) { return disk, nil }, &feed)
	r.Session(&trace.Session{})
	<-disk.entered
	const surplus = 5
	for range maxSessions + surplus {
		r.Session(&trace.Session{})
	}
	close(disk.proceed)
	for r.Stats().Recorded < 1+maxSessions {
		time.Sleep(time.Millisecond)
	}
	last := &trace.Session{}
	r.Session(last)
	r.Close(t.Context())

	log, err := trace.OpenLog(dir)
	if err != nil {
		t.Fatal(err)
	}
	if notes := log.Notes(); len(notes) != 1 || notes[0].Kind != trace.NoteGap || notes[0].Missing != surplus || r.Stats().Lost != surplus {
		t.Errorf("the notes are %+v and %d count as lost; want one gap of %d", notes, r.Stats().Lost, surplus)
	}
	if sessions := len(log.Summaries()); sessions != maxSessions+2 || feed.Status().Latest != last.ID || !log.Closed() {
		t.Errorf("%d sessions up to %d, closed %t; want %d up to %d, closed", sessions, feed.Status().Latest, log.Closed(), maxSessions+2, last.ID)
	}
}

type faultyLog struct{ *trace.Writer }

func (faultyLog) Append(*trace.Session) error { panic("cannot encode") }

func TestFaultInTheEncoderIsReportedAndSurvived(t *testing.T) {
	var feed remote.Feed
	r := New(func() (Log, error) {
		writer, err := trace.NewWriter(t.TempDir(), trace.WriterOptions{})
		return faultyLog{writer}, err
	}, &feed)
	r.Session(&trace.Session{})
	r.Close(t.Context())
	if stats, complaint := r.Stats(), feed.Status().TraceError; !stats.Failing || stats.Lost != 1 || complaint != "internal error: cannot encode" {
		t.Errorf("got %+v and %q; want one session lost, and the fault", stats, complaint)
	}
}
