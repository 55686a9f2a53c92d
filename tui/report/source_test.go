package report

import (
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestARecordingSaysWhen(t *testing.T) {
	then := time.Date(2025, 3, 1, 23, 30, 0, 0, time.FixedZone("", -3600))
	for kind, how := range map[cluster.OriginKind]string{
		cluster.FromScheduler: "recorded by vcdebug-scheduler s at 2025-03-02 00:30 UTC",
		cluster.FromShadow:    "recorded by the shadow s at 2025-03-02 00:30 UTC; its decisions were not applied",
		cluster.FromProcess:   "captured from s at 2025-03-02 00:30 UTC",
		cluster.FromFiles:     "simulated from s at 2025-03-02 00:30 UTC",
	} {
		got := SourceLine(cluster.Origin{Kind: kind, Name: "s", TakenAt: then}, 7, "of run")
		if want := "Source: session 7 of run, " + how; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
