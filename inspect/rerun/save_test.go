package rerun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/redact"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

func openLog(t *testing.T, dir string) *trace.Log {
	t.Helper()
	log, err := trace.OpenLog(dir)
	noError(t, err)
	return log
}

// saveAndVerify returns the copy, which must be sound.
func saveAndVerify(t *testing.T, h trace.History, r trace.Range, o SaveOptions) (*trace.Log, *Verification) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "copy")
	_, err := Save(t.Context(), dir, h, trace.NewList(h, cluster.Origin{}, r), o)
	noError(t, err)
	copied := openLog(t, dir)
	v, err := Verify(t.Context(), copied, trace.NewList(copied, cluster.Origin{}, trace.Range{}), func(int) {})
	if noError(t, err); !v.OK || !copied.Closed() {
		t.Fatalf("the copy is not sound: %+v", v)
	}
	return copied, v
}

func TestACopyHasWhatItsRangeHad(t *testing.T) {
	for _, name := range []string{"trace-v1", "trace-v2", "trace-unlimited"} {
		original := openLog(t, "../../fixtures/golden/"+name)
		all := original.Summaries()
		for _, r := range []trace.Range{{}, {From: all[len(all)/2].ID}, {To: all[len(all)/2].ID}, {Last: 1}} {
			t.Run(fmt.Sprint(name, r), func(t *testing.T) {
				copied, v := saveAndVerify(t, original, r, SaveOptions{})
				want, got := trace.NewList(original, cluster.Origin{}, r), trace.NewList(copied, cluster.Origin{}, trace.Range{})
				if name == "trace-v1" && v.ByDecisions != len(want.Sessions) || len(got.Sessions) != len(want.Sessions) {
					t.Errorf("of %d sessions, %d were copied and %d count as another release's", len(want.Sessions), len(got.Sessions), v.ByDecisions)
				}
				if diff := cmp.Diff(want.Notes, got.Notes); diff != "" {
					t.Errorf("notes (-original +copy):\n%s", diff)
				}
				for _, summary := range want.Sessions {
					if was, is := decoded(t, original, summary.ID), decoded(t, copied, summary.ID); was != is {
						t.Errorf("session %d (-original +copy):\n%s", summary.ID, cmp.Diff(was, is))
					}
				}
			})
		}
	}
}

// decoded returns all that a trace holds of a session, as text.
func decoded(t *testing.T, h trace.History, id uint64) string {
	t.Helper()
	s, err := h.Session(id)
	noError(t, err)
	results, err := h.Results(id)
	noError(t, err)
	s.Input.Setup = s.Input.Setup.Stored()
	rest, err := json.MarshalIndent([]any{s.Input, s.Origin, results, s.Nodes, s.Refusals, s.Recorder, s.Synthetic, s.Comparisons}, "", " ")
	noError(t, err)
	all := bytes.NewBuffer(rest)
	for _, e := range s.Events {
		detail := e.Detail
		e.Detail = nil
		if choice, ok := detail.(*trace.Choice); ok {
			fmt.Fprintln(all, choice.Volcano)
		}
		fmt.Fprintf(all, "%+v %+v\n", e, detail)
	}
	return all.String() + snapshotText(t, s.Input, s.Origin)
}

// recordAcme writes sessions whose every name, note and result speaks of acme. edit may change each.
func recordAcme(t *testing.T, seed uint64, edit func(*trace.Session)) *trace.Log {
	t.Helper()
	in, _, err := cluster.Read("testdata/acme.yaml")
	noError(t, err)
	in.Seed = seed
	first, err := scheduler.Prepare(simulation.Reconcile(in))
	noError(t, err)
	dir := t.TempDir()
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	noError(t, err)
	for sim := simulation.Start(first); !sim.Settled(); {
		s := sim.Step(scheduler.Options{}).Session
		s.Origin = cluster.Origin{Kind: cluster.FromScheduler, Name: "acme-host", Version: "v0.2.0-acme"}
		s.Origin.Warn(cluster.WarnUnread, "acme may not read this")
		s.Comparisons = []trace.Comparison{{Verdict: trace.Differed, Job: "acme/acme-gone", Text: "Volcano gave acme-secret a node"}}
		edit(s)
		noError(t, w.Append(s))
		for d := range s.Decisions() {
			noError(t, w.AppendResults(trace.Result{Session: s.ID, Kind: d.Kind, Pod: d.Pod, Node: d.Node, Error: "webhook acme.com denied " + d.Pod}))
		}
		noError(t, w.AppendNote(trace.Note{Kind: trace.NoteConfiguration, Subject: "/acme/acme.conf", Text: "plugin acme is unknown"}))
	}
	noError(t, w.Close())
	return openLog(t, dir)
}

func asCapture(s *trace.Session) {
	warning := &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenOtherJobs, Message: "narrowed to acme-train"}
	s.Origin.Kind, s.Events = cluster.FromProcess, slices.Insert(s.Events, 1, trace.Event{Kind: trace.KindWarning, Depth: 1, Detail: warning})
}

func TestARedactedCopyHoldsNoName(t *testing.T) {
	for name, edit := range map[string]func(*trace.Session){"recorded": func(*trace.Session) {}, "captured": asCapture} {
		t.Run(name, func(t *testing.T) {
			original, aliases := recordAcme(t, 0, edit), map[cluster.Key]cluster.Key{}
			copied, _ := saveAndVerify(t, original, trace.Range{}, SaveOptions{Redact: true, Renamed: func(r redact.Renaming) {
				aliases[r.Original] = r.Redacted
			}})
			all, binds := fmt.Sprintf("%+v", copied.Notes()), 0
			for _, summary := range original.Summaries() {
				all += decoded(t, copied, summary.ID)
				was, err := original.Results(summary.ID)
				noError(t, err)
				is, err := copied.Results(summary.ID)
				noError(t, err)
				s, err := copied.Session(summary.ID)
				noError(t, err)
				for i, d := range slices.Collect(s.Decisions()) {
					pod, node := aliases[cluster.KindPod.Named(was[i].Pod)], aliases[cluster.KindNode.Named(was[i].Node)]
					if binds++; d.Pod != pod.Namespace+"/"+pod.Name || d.Node != node.Name || is[i].Pod != d.Pod || is[i].Node != d.Node || is[i].Error == "" {
						t.Errorf("%+v became %+v and %+v", was[i], d, is[i])
					}
				}
			}
			if binds == 0 || len(copied.Summaries()) < 2 || len(copied.Notes()) != len(original.Notes())+1 {
				t.Errorf("the copy has %d binds, %d sessions and the notes %+v", binds, len(copied.Summaries()), copied.Notes())
			}
			for _, leak := range regexp.MustCompile(`(?i).{0,50}(acme|172.31|424242).{0,20}`).FindAllString(all, -1) {
				t.Errorf("left: %s", leak)
			}
		})
	}
}

// watching is a shadow's trace, as a reader amends it who has seen an old Volcano's pod.
type watching struct{ trace.History }

func (w watching) Unamended() trace.History { return w.History }

func (w watching) Session(id uint64) (*trace.Session, error) {
	s, err := w.History.Session(id)
	if err == nil {
		s.Origin.Doubts = cluster.SchedulerDoubts("v1.12.0", nil)
	}
	return s, err
}

func TestARedactedShadowKeepsItsVerdictsAndDoubts(t *testing.T) {
	sentences := []string{
		"Volcano bound POD to NODE, which scores 474.5; the shadow would have taken NODE, with 492; see session 13",
		"Volcano bound POD to NODE, which the shadow rules out: untolerated taint",
		"Volcano admitted POD, which the shadow would have left Pending",
		"Volcano evicted 2 pods of POD, where the shadow would have evicted none",
		"Volcano bound 1 pod of POD, more than the shadow would have",
		"the shadow would have evicted 2 pods for POD, and after 1m20s Volcano has not (it searches only a sample of the nodes for victims)",
	}
	about := func(s *trace.Session) (texts []string) {
		for d := range s.Decisions() {
			return lists.Map(sentences, strings.NewReplacer("POD", d.Pod, "NODE", d.Node).Replace)
		}
		return nil
	}
	original := recordAcme(t, 0, func(s *trace.Session) {
		s.Origin.Kind = cluster.FromShadow
		s.Comparisons = lists.Map(about(s), func(text string) trace.Comparison { return trace.Comparison{Verdict: trace.Differed, Text: text} })
	})
	copied, _ := saveAndVerify(t, watching{original}, trace.Range{}, SaveOptions{Redact: true})
	if trace.ComparedIn(copied.Summaries()).Differed == 0 {
		t.Fatal("the copy has no verdict")
	}
	for _, summary := range copied.Summaries() {
		s, err := copied.Session(summary.ID)
		noError(t, err)
		if got := lists.Map(s.Comparisons, func(c trace.Comparison) string { return c.Text }); !slices.Equal(got, about(s)) {
			t.Errorf("session %d has the verdicts %q", s.ID, got)
		}
		if !slices.Contains(s.Origin.Doubts, cluster.Doubt{Code: cluster.DoubtRelease}) {
			t.Errorf("session %d has only the doubts %v", s.ID, s.Origin.Doubts)
		}
	}
}

func TestEveryCaseIsRedactedUnderAnySeed(t *testing.T) {
	for _, c := range fixtures.Cases() {
		in, _, err := cluster.ReadFS(fixtures.FS, c.Path)
		noError(t, err)
		for in.Seed = range uint64(3) {
			first, err := scheduler.Prepare(simulation.Reconcile(in))
			if err != nil {
				continue
			}
			t.Run(fmt.Sprint(c.Name, " ", in.Seed), func(t *testing.T) {
				history, names := new(trace.Memory), []redact.Renaming{}
				noError(t, simulation.Start(first).Run(t.Context(), simulation.Options{}, func(r *scheduler.Result) bool {
					history.Add(r.Session)
					return true
				}))
				copied, _ := saveAndVerify(t, history, trace.Range{}, SaveOptions{Redact: true, Renamed: func(r redact.Renaming) { names = append(names, r) }})
				var all strings.Builder
				for _, summary := range copied.Summaries() {
					all.WriteString(decoded(t, copied, summary.ID))
				}
				for _, name := range names {
					if old := name.Original.Name; strings.Contains(old, "-") && !strings.HasPrefix(old, "node-") && name.Redacted.Name != old && strings.Contains(all.String(), old) {
						t.Errorf("%s is still there", name.Original)
					}
				}
			})
		}
	}
}

// failing has lost one session, and cannot be reached at another.
type failing struct {
	trace.History
	lost, unreachable uint64
}

var errUnreachable = errors.New("connection refused")

func (f failing) Session(id uint64) (*trace.Session, error) {
	switch id {
	case f.lost:
		return nil, trace.ErrNoSession
	case f.unreachable:
		return nil, errUnreachable
	}
	return f.History.Session(id)
}

func TestALostSessionIsAGap(t *testing.T) {
	original := openLog(t, "../../fixtures/golden/trace-v2")
	all := original.Summaries()
	for _, lost := range []uint64{all[0].ID, all[1].ID, all[len(all)-1].ID} {
		copied, _ := saveAndVerify(t, failing{History: original, lost: lost}, trace.Range{}, SaveOptions{})
		if !slices.ContainsFunc(copied.Notes(), func(n trace.Note) bool { return n.After == lost-1 && n.Missing == 1 }) || len(copied.Summaries()) != len(all)-1 {
			t.Errorf("without session %d, the copy has %d sessions and the notes %+v", lost, len(copied.Summaries()), copied.Notes())
		}
	}
}

// Damage to a session's head leaves it out of the list too.
func TestASessionThatIsNotListedCountsAsLost(t *testing.T) {
	original := openLog(t, "../../fixtures/golden/trace-v2")
	list := trace.NewList(original, cluster.Origin{}, trace.Range{})
	list.Sessions = slices.Delete(list.Sessions, 1, 2)
	saved, err := Save(t.Context(), t.TempDir(), failing{History: original, lost: list.Sessions[0].ID}, list, SaveOptions{})
	if noError(t, err); saved.Lost != 2 {
		t.Errorf("got %+v, want 2 lost", saved)
	}
}

func TestAFailedSaveLeavesNothing(t *testing.T) {
	original := openLog(t, "../../fixtures/golden/trace-v2")
	list, parent := trace.NewList(original, cluster.Origin{}, trace.Range{}), t.TempDir()
	expectEmpty := func(err, want error) {
		t.Helper()
		if left, _ := os.ReadDir(parent); !errors.Is(err, want) || len(left) > 0 {
			t.Errorf("got %v and the files %v, want %v and none", err, left, want)
		}
	}
	for _, dir := range []string{parent, filepath.Join(parent, "new")} {
		_, err := Save(t.Context(), dir, failing{History: original, unreachable: list.Sessions[2].ID}, list, SaveOptions{})
		expectEmpty(err, errUnreachable)

		ctx, cancel := context.WithCancel(t.Context())
		_, err = Save(ctx, dir, original, list, SaveOptions{Progress: func(done float64) {
			if done > 0.5 {
				cancel()
			}
		}})
		cancel()
		expectEmpty(err, context.Canceled)
	}
	_, err := Save(t.Context(), parent, original, list, SaveOptions{})
	noError(t, err)
	if _, err = Save(t.Context(), parent, original, list, SaveOptions{}); err == nil || len(openLog(t, parent).Summaries()) != len(list.Sessions) {
		t.Errorf("saving over a trace gave %v", err)
	}
}
