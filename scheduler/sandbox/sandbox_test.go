package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	samplePod  = `{"metadata":{"name":"web-0","namespace":"shop","labels":{"app":"web"}},"spec":{"containers":[{"name":"main","resources":{"requests":{"cpu":"500m"}}}]}}`
	sampleNode = `{"metadata":{"name":"n1"},"status":{"capacity":{"cpu":"8"}}}`
)

func callOf(source string) *Call {
	return &Call{
		Source: source, Pod: []byte(samplePod), Node: []byte(sampleNode), Requested: Requested{1500, 1 << 33},
		Now: time.Date(2026, 1, 5, 23, 0, 0, 0, time.UTC), Limits: Limits{Time: 10 * time.Second, Memory: 64 << 20},
	}
}

func returning(expression string) *Call {
	return callOf("function score() { return " + expression + " }")
}

func TestResults(t *testing.T) {
	for expression, want := range map[string]int32{
		"100.9": 100, "99.9": 99, "-0.5": 0, `"42"`: 42, "true": 1, "null": 0,
		"new Map([['a', 2 ** 3]]).get('a')":                                                        8,
		`/^(\d+)m$/.exec(pod.raw.spec.containers[0].resources.requests.cpu)[1] / 10`:               50,
		"node.cpuReq / 100 + node.memReq / 2 ** 30":                                                23,
		"node.obi === null && pod.obi === null":                                                    1,
		"pod.raw.spec.nodeName === undefined && !('x' in pod.raw)":                                 1,
		"pod.raw.metadata === pod.raw.metadata":                                                    1,
		"pod.raw.metadata.hasOwnProperty('labels')":                                                1,
		"Array.isArray(pod.raw.spec.containers)":                                                   1,
		"JSON.stringify({...pod.raw.metadata.labels}) === '{\"app\":\"web\"}'":                     1,
		"new Date().getHours()":                                                                    23,
		"[typeof require, typeof fetch, typeof process, typeof obi].every(t => t === 'undefined')": 1,
	} {
		if got := Run(returning(expression)); got.Result != want || got.Error != "" || got.CutOff != "" {
			t.Errorf("%s: got %+v, want %d", expression, got, want)
		}
	}
}

func TestFailuresScoreZeroAndSayWhy(t *testing.T) {
	for source, want := range map[string]string{
		"function score( {":        "SyntaxError: Unexpected end of input (line 1)",
		"throw new Error('early')": "Error: early (line 1)",
		"var score = 5":            "it defines no function score",
		"":                         "it defines no function score",
		"function score() {\n return node.obi.x }":      "TypeError: Cannot read property 'x' of undefined (line 2)",
		"function score() {}":                           "score returned undefined, which is not a number",
		"const score = () => 101":                       "score returned 101, which is not from 0 to 100",
		"const score = () => -1":                        "score returned -1, which is not from 0 to 100",
		"const score = () => ({valueOf() { throw 7 }})": "7 (line 1)",
		"throw {toString() { throw 1 }}":                "it threw a value that cannot be printed (line 1)",
		"function score() {\n\n return score() }":       "calls nest more than 2000 deep (line 3)",
		"function score() { try { score() } catch {} }": "calls nest more than 2000 deep (line 1)",
	} {
		if got := Run(callOf(source)); got.Result != 0 || !strings.HasPrefix(got.Error, want) || got.CutOff != "" {
			t.Errorf("%q: got %+v, want the error %q", source, got, want)
		}
	}
}

func TestRunawaysAreCutOff(t *testing.T) {
	const slow, large = "it ran for more than 100ms", "it used more than 64 MiB"
	for body, want := range map[string]string{
		"for (;;) {}": slow,
		"for (;;) try { for (;;); } catch {} finally { continue }":  slow,
		"return {valueOf() { for (;;); }}":                          slow,
		"throw {toString() { for (;;); }}":                          slow,
		"/^(?=a)(a+)+$/.test('a'.repeat(64) + 'b')":                 slow,
		"Array.prototype.indexOf.call({length: 2 ** 50}, 1)":        slow,
		"const all = []; for (;;) all.push(new Array(1e4).fill(0))": large,
		"for (let s = 'x';; s += s) s.toUpperCase()":                large,
		"'x'.repeat(2 ** 28).toUpperCase()":                         large,
		"new ArrayBuffer(2 ** 28)":                                  large,
	} {
		call := callOf("function score() { " + body + " }")
		if want == slow {
			call.Limits.Time = 100 * time.Millisecond
		}
		if got := Run(call); !strings.HasPrefix(got.CutOff, want) {
			t.Errorf("%s: got %+v, want the cut-off %q", body, got, want)
		}
		if got := Run(returning("7")); got.Result != 7 {
			t.Fatalf("after %s, a sound script gives %+v", body, got)
		}
	}
}

func TestAWorkerThatEndedWhileIdleIsReplaced(t *testing.T) {
	Run(returning("1"))
	if err := idle.workers[len(idle.workers)-1].process.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if got := Run(returning("7")); got.Result != 7 {
		t.Errorf("got %+v", got)
	}
}

func TestNothingSurvivesARun(t *testing.T) {
	call := callOf(`function score() {
		globalThis.n = (globalThis.n ?? 0) + 1; Math.n = (Math.n ?? 0) + 1; pod.raw.n = (pod.raw.n ?? 0) + 1
		return n + Math.n + pod.raw.n }`)
	for range 3 {
		if got := Run(call); got.Result != 3 {
			t.Fatalf("got %+v, want 3", got)
		}
	}
}

func TestSourceMapsAreNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "broken.map")
	if err := os.WriteFile(path, []byte("not a source map"), 0o600); err != nil {
		t.Fatal(err)
	}
	comment := "\n//# sourceMappingURL=" + path
	if got := Run(callOf(fmt.Sprintf("const score = () => eval(%q)%s", "5"+comment, comment))); got.Result != 5 {
		t.Errorf("got %+v, want 5", got)
	}
}

func TestRandomnessFollowsSeedAndPod(t *testing.T) {
	draw := func(seed uint64, pod string) string {
		call := returning("console.log(Math.random()), 0")
		call.Seed, call.Pod = seed, []byte(strings.Replace(samplePod, "web-0", pod, 1))
		return Run(call).Console[0]
	}
	if first := draw(1, "a"); first != draw(1, "a") || first == draw(2, "a") || first == draw(1, "b") {
		t.Errorf("got %s, then %s; with another seed %s; for another pod %s", first, draw(1, "a"), draw(2, "a"), draw(1, "b"))
	}
}

func TestConsole(t *testing.T) {
	got := Run(callOf(`
		console.log("%s has %d%% of %j", "n1", "5", [1], "more", 2); console.warn(pod.raw.metadata.labels); console.error(new Error("x"), "100%")
		const loop = {}; loop.self = loop; console.log(loop); console.log("é".repeat(300))
		for (let i = 0; i < 100; i++) console.log(i)`)).Console
	want := []string{"n1 has 5% of [1] more 2", `warn: {"app":"web"}`, "error: Error: x 100%", "[object Object]", strings.Repeat("é", 200) + "…"}
	if len(got) != maxLines+1 || got[maxLines] != moreOmitted {
		t.Fatalf("got %q", got)
	}
	if diff := cmp.Diff(want, got[:len(want)]); diff != "" {
		t.Error(diff)
	}
}

func TestAnswersDifferOnlyWhereAScriptLooked(t *testing.T) {
	renamed := strings.Replace(samplePod, "web-0", "web-1", 1)
	labelled := strings.Replace(samplePod, `"app":"web"`, `"app":"web","tier":"1"`, 1)
	larger := strings.Replace(samplePod, "500m", "1", 1)
	sidecar := strings.Replace(samplePod, `}}}]`, `}}},{}]`, 1)
	for expression, differing := range map[string][]string{
		"1":                                           nil,
		"pod.raw.metadata.labels.app.length":          nil,
		"pod.raw.metadata.name.length":                {renamed},
		"Math.random()":                               {renamed},
		"pod.raw.metadata.labels.tier ?? 0":           {labelled},
		"'tier' in pod.raw.metadata.labels":           {labelled},
		"Object.keys(pod.raw.metadata.labels).length": {labelled},
		"pod.raw.spec.containers.length":              {sidecar},
		"parseInt(pod.raw.spec.containers[0].resources.requests.cpu)": {larger, sidecar},
		"JSON.stringify(pod).length":                                  {renamed, labelled, larger, sidecar},
	} {
		reads := Run(returning(expression)).Reads
		var got []string
		for _, other := range []string{renamed, labelled, larger, sidecar} {
			if NewPod([]byte(other)).Answers(reads) != NewPod([]byte(samplePod)).Answers(reads) {
				got = append(got, other)
			}
		}
		if diff := cmp.Diff(differing, got); diff != "" {
			t.Errorf("%s: pods told apart (-want +got):\n%s", expression, diff)
		}
	}
	if !Run(returning("node.memReq > 0")).ReadRequested || Run(returning("node.raw.status.capacity.cpu")).ReadRequested {
		t.Error("ReadRequested does not follow what the script read")
	}
}

func BenchmarkRun(b *testing.B) {
	call := returning("100 - node.cpuReq / node.raw.status.capacity.cpu / 10")
	for b.Loop() {
		Run(call)
	}
}
