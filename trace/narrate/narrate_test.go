package narrate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// declaredCodes reads the codes from their source, so that a new one cannot be missed.
func declaredCodes(t *testing.T) (codes []trace.Code) {
	file, err := parser.ParseFile(token.NewFileSet(), "../verdict.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(spec.Names[0].Name, "Code") {
			value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			codes = append(codes, trace.Code(value))
		}
	}
	return codes
}

func TestEveryCodeHasWords(t *testing.T) {
	codes := declaredCodes(t)
	if len(codes) != len(wordings) {
		t.Errorf("%d codes, %d wordings", len(codes), len(wordings))
	}
	for _, code := range codes {
		for _, subject := range []string{"", "x"} {
			if words := Code(code, subject); wordings[code].plain == "" || strings.ContainsAny(words, "[]|%") || strings.Contains(words, "  ") {
				t.Errorf("%s with subject %q: %q", code, subject, words)
			}
		}
	}
	if got := Code("FromALaterRelease", "x"); got != "FromALaterRelease x" {
		t.Errorf("an unknown code: %q", got)
	}
}

func TestALimitIsWrittenAsASum(t *testing.T) {
	for want, limit := range map[string]trace.Limit{
		"0 in use + 8 reserved + 1 needed > limit 8 nvidia.com/gpu (the whole cluster)": {
			Resource: "nvidia.com/gpu", Wanted: 1, Reserved: 8, Bound: 8, Basis: trace.BasisCluster,
		},
		"4Gi in use - 1Gi beyond jobs' minimums + 512Mi needed <= limit 8Gi memory (its share by weight)": {
			Resource: "memory", Wanted: 512 << 20, Held: 4 << 30, Elastic: 1 << 30, Bound: 8 << 30, Basis: trace.BasisShare,
		},
		"0 in use + 500m needed <= limit unlimited cpu": {Resource: "cpu", Wanted: 0.5, Bound: math.Inf(1)},
	} {
		if got := Limit(limit); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A trace is a file from elsewhere, so any kind may come with any detail.
func TestNoEventReachesTheTerminalRaw(t *testing.T) {
	const evil = "a\x1b[2J\r\nb"
	amounts := cluster.Resources{{Name: evil, Value: 1}}
	details := []trace.Detail{
		nil, &trace.Open{Actions: []string{evil}, Total: amounts}, &trace.Registration{Plugin: evil}, &trace.Warning{Code: evil, Message: evil},
		&trace.Skip{Code: trace.CodeGated, Subject: evil}, &trace.ShareRound{Remaining: amounts, Grants: []trace.Grant{{Queue: evil}}},
		&trace.QueueState{Parent: evil, Limit: amounts}, &trace.Action{Name: evil}, &trace.Gang{}, &trace.Task{Role: evil, Request: amounts},
		&trace.Filter{Refused: []trace.Tally{{Nodes: 1}}}, &trace.Score{}, &trace.Choice{}, &trace.Step{For: evil, Share: 1},
		&trace.Statement{Operations: []trace.Operation{{Pod: evil}}}, &trace.JobStatus{Was: evil, Phase: evil},
		&trace.Attempt{Code: evil, Candidates: []trace.Candidate{{Pod: evil, Vetoes: []trace.Veto{{Plugin: evil}}}}},
	}
	s := &trace.Session{Refusals: []trace.Refusal{{{Code: trace.CodeTaint, Subject: evil}}}}
	for kind := range trace.KindJobStatus + 2 {
		for _, detail := range details {
			s.Events = append(s.Events, trace.Event{
				Kind: kind, Outcome: trace.Reject, Queue: evil, Job: evil, Pod: evil, Node: evil, Detail: detail,
				Verdicts: []trace.Verdict{{Plugin: evil, Outcome: trace.Reject, Code: evil, Subject: evil, Limits: []trace.Limit{{Resource: evil, Basis: evil}}}},
			})
		}
	}
	for i := range s.Events {
		for _, line := range append(Detail(s, i), Event(s, i)) {
			if strings.ContainsAny(line, "\x1b\r\n") {
				t.Errorf("%s with a %T: %q", s.Events[i].Kind, s.Events[i].Detail, line)
			}
		}
	}
}

// A name can hold anything, so no caller could find the parts in the line.
func TestALineComesInParts(t *testing.T) {
	ranked := []trace.Verdict{{Plugin: "drf"}}
	gang := &trace.Gang{Minimum: 2, Ready: 1, Total: 1}
	for want, e := range map[[2]string]trace.Event{
		{"queue a: b", " (first by drf)"}:            {Kind: trace.KindQueue, Queue: "a: b", Verdicts: ranked},
		{"job j", ": 1 of 2 ready (first by drf)"}:   {Kind: trace.KindTurn, Job: "j", Verdicts: ranked, Detail: gang},
		{"evict p from n for q", ""}:                 {Kind: trace.KindEvict, Pod: "p", Node: "n", Detail: &trace.Step{For: "q"}},
		{"skipped", ": an event of a later release"}: {Kind: 200, Job: "j"},
	} {
		if lead, rest := Parts(&trace.Session{Events: []trace.Event{e}}, 0, e.Job); [2]string{lead, rest} != want {
			t.Errorf("got %q and %q, want %q", lead, rest, want)
		}
	}
}

func TestALaterKindOfResultIsNotCalledABind(t *testing.T) {
	got := Result(trace.Result{Kind: trace.KindJobStatus + 50, Pod: "lab/a", Node: "n1", Skipped: true})
	if want := "request for lab/a (of which a later release recorded more) succeeded"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
