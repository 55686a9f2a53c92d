package source

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestProgress(t *testing.T) {
	const line = "Reading the cluster: 1003 objects, 1000 pods"
	for took, want := range map[time.Duration]string{
		900 * time.Millisecond: "",
		3 * time.Second:        "\r" + line + "\r" + strings.Repeat(" ", len(line)) + "\r",
	} {
		synctest.Test(t, func(t *testing.T) {
			var screen strings.Builder
			p, done := &progress{}, make(chan struct{})
			p.add(cluster.KindNode, 3)
			p.add(cluster.KindPod, 1000)
			time.AfterFunc(took, func() { close(done) })
			if p.draw(&screen, done); screen.String() != want {
				t.Errorf("after %s: %q, want %q", took, screen.String(), want)
			}
		})
	}
}
