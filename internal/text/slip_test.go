package text_test

import (
	"testing"

	"github.com/vcdebug/vcdebug/internal/text"
)

func TestSlipFor(t *testing.T) {
	known := []string{"default", "team-a", "prod", "nlp", "a100", "research", "cpu-pool", "m5.large", "c6g.metal", "pool-uk", "high-priority"}
	for name, want := range map[string]string{
		"dfeault": "default", "reserch": "research", "A100": "a100",
		"default": "", "team-b": "", "prod2": "", "mlp": "", "h100": "", "search": "",
		"cpu-pol": "cpu-pool", "highpriority": "high-priority", "gpu-pool": "", "m5.xlarge": "", "c6gd.metal": "", "pool-us": "",
	} {
		if got := text.SlipFor(name, known); got != want {
			t.Errorf("%s is a slip for %q, want %q", name, got, want)
		}
	}
}

func TestOfOneSeries(t *testing.T) {
	for names, want := range map[[2]string]bool{{"team-a", "team-b"}: true, {"gpu1", "gpu2"}: true, {"team", "team-a"}: false, {"gpu1", "cpu1"}: false} {
		if got := text.OfOneSeries(names[0], names[1]); got != want {
			t.Errorf("%v: got %t", names, got)
		}
	}
}
