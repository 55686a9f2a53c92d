package livetest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/trace"
)

func followUntil(t *testing.T, src *source.Source, done func(trace.Update) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), controlplane.Timeout)
	defer cancel()
	for update := range src.Follow(ctx) {
		if done(update) {
			return
		}
	}
	t.Fatal("the awaited update never came")
}

func TestFollowingStockVolcano(t *testing.T) {
	restoreDump(t)
	reader := newUser(t, "vcdebug-reader")
	changed := false
	followUntil(t, open(t, reader), func(update trace.Update) bool {
		if !changed {
			changed = true
			down := stockScheduler
			down.ready = 0
			apply(t, "{apiVersion: v1, kind: Node, metadata: {name: added}}", stockScheduler.configuration(plainConfig), down.manifest())
		}
		if update.History == nil {
			return false
		}
		latest, err := trace.Latest(update.History)
		must(t, err)
		return latest.Input.Cluster.Nodes().Get("", "added") != nil && latest.Input.Setup.Config == plainConfig && latest.Origin.SchedulerDown != ""
	})
	wantNoWrites(t, reader)
}

func TestFollowingAConfigurationThatIsRefusedAndMended(t *testing.T) {
	restoreDump(t)
	apply(t, stockScheduler.configuration(plainConfig))
	src, refused := open(t, cp.Admin), false
	apply(t, stockScheduler.configuration("actions: alocate"))
	followUntil(t, src, func(update trace.Update) bool {
		if update.History == nil {
			return false
		}
		latest, err := trace.Latest(update.History)
		must(t, err)
		warned := slices.Contains(latest.Origin.WarningCodes, cluster.WarnConfiguration)
		if warned && !refused {
			refused = true
			if said := strings.Join(latest.Origin.WarningTexts, " "); latest.Input.Setup.Config != plainConfig || strings.Contains(said, "Helm") {
				t.Errorf("the re-run has the configuration %q, and says: %s", latest.Input.Setup.Config, said)
			}
			apply(t, stockScheduler.configuration(plainConfig))
		}
		return refused && !warned
	})
}

func TestAPluginAddedWhileFollowingHasItsKindsUnread(t *testing.T) {
	restoreDump(t)
	const scripted = "{actions: allocate, tiers: [{plugins: [{name: arbiter}]}]}"
	src := open(t, cp.Admin)
	apply(t, stockScheduler.configuration(scripted))
	followUntil(t, src, func(update trace.Update) bool {
		if update.History == nil {
			return false
		}
		latest, err := trace.Latest(update.History)
		must(t, err)
		changed := latest.Input.Setup.Config == scripted
		if slices.Contains(latest.Origin.Unread, cluster.KindScore) != changed {
			t.Errorf("under %q, unread: %v", latest.Input.Setup.Config, latest.Origin.Unread)
		}
		return changed
	})
}

func TestFollowingOutlastsAnOutage(t *testing.T) {
	restoreDump(t)
	var down atomic.Bool
	src := open(t, &controlplane.User{Kubeconfig: inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if down.Load() && !r.URL.Query().Has("watch") && !r.URL.Query().Has("limit") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		apiServer.ServeHTTP(w, r)
	})})
	down.Store(true)
	followUntil(t, src, func(update trace.Update) bool {
		if update.Lost {
			wantText(t, update.Notice, "502 Bad Gateway")
			down.Store(false)
		}
		return update.Notice == "The cluster answers again."
	})
}

func wantNoWrites(t *testing.T, user *controlplane.User) {
	t.Helper()
	requests, err := cp.Requests(user)
	must(t, err)
	writes, err := cp.Writes(user)
	must(t, err)
	if len(requests) == 0 || len(writes) > 0 {
		t.Errorf("of %d requests, these were writes: %v", len(requests), writes)
	}
}
