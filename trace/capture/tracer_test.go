//go:build linux && (amd64 || arm64)

package capture

import (
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

func TestACapturedShadowStaysAShadow(t *testing.T) {
	for was, want := range map[cluster.OriginKind]cluster.OriginKind{
		"": cluster.FromProcess, cluster.FromScheduler: cluster.FromProcess, cluster.FromShadow: cluster.FromShadow,
	} {
		s := &trace.Session{Origin: cluster.Origin{Kind: was}}
		if stamp(s, probe.Target{}, ""); s.Origin.Kind != want {
			t.Errorf("%q became %q, want %q", was, s.Origin.Kind, want)
		}
	}
}
