package cli

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAnInterruptedCommandGivesNoAnswer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	file := fileWith(t, onePod)
	for _, line := range []string{"simulate", "whatif --drain a", "explain pod p", "explain job pod/p --no-fixes", "explain node a", "pending"} {
		var out strings.Builder
		root := newRootCommand()
		root.SetOut(&out)
		root.SetArgs(append(strings.Fields(line), "-f", file))
		if err := root.ExecuteContext(ctx); !errors.Is(err, context.Canceled) || out.Len() > 0 {
			t.Errorf("%s: got %v, and printed %q", line, err, &out)
		}
	}
}
