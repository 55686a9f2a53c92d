package source

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

const (
	quietFor    = time.Second
	redrawEvery = 200 * time.Millisecond
)

// progress keeps one line of a terminal up to date while a cluster is read.
type progress struct {
	mu            sync.Mutex
	objects, pods int
	stop          func()
}

func startProgress(w io.Writer) *progress {
	p := &progress{stop: func() {}}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		done, cleared := make(chan struct{}), make(chan struct{})
		go func() {
			defer close(cleared)
			p.draw(w, done)
		}()
		p.stop = func() {
			close(done)
			<-cleared
		}
	}
	return p
}

func (p *progress) add(kind cluster.Kind, objects int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.objects += objects
	if kind == cluster.KindPod {
		p.pods += objects
	}
}

// draw clears its line at the end. It uses no escape sequence, which not every
// terminal has, and the line only grows.
func (p *progress) draw(w io.Writer, done <-chan struct{}) {
	shown := ""
	for wait := quietFor; ; wait = redrawEvery {
		select {
		case <-done:
			if shown != "" {
				fmt.Fprintf(w, "\r%*s\r", len(shown), "")
			}
			return
		case <-time.After(wait):
		}
		// Until the cluster has answered, an auth plugin may be prompting.
		if line := p.line(); line != shown {
			shown = line
			fmt.Fprint(w, "\r", line)
		}
	}
}

func (p *progress) line() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.objects == 0 {
		return ""
	}
	return fmt.Sprintf("Reading the cluster: %s, %s", text.Count(p.objects, "object"), text.Count(p.pods, "pod"))
}
