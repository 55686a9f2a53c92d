package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/scale"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == childArgument {
		main()
	}
	m.Run()
}

// cells returns a table with its padding removed.
func cells(table string) string { return regexp.MustCompile(` *\| *`).ReplaceAllString(table, "|") }

func TestRowsReportTheWorkDone(t *testing.T) {
	var out strings.Builder
	if status := run(strings.Fields("-rows trace,burst,preempt -nodes 20 -runs 1 -peers none"), &out); status != 0 {
		t.Fatalf("exit status %d:\n%s", status, &out)
	}
	for _, want := range []string{
		`\|Trace, a placement\|20\|[\d.]+ B\|`,
		`\|Trace, an idle session\|20\|[\d.]+ B\|`,
		`\|Session, burst\|20(\|[\d.]+ m?s){3}\|.*\|200 bound, 0 evicted`,
		`\|Session, preempt\|20\|.*\|0 bound, [1-9]\d* evicted`,
	} {
		if !regexp.MustCompile(want).MatchString(cells(out.String())) {
			t.Errorf("no row matches %s:\n%s", want, &out)
		}
	}
}

func TestRatiosAndTargets(t *testing.T) {
	r := row{
		work: "Session", own: cost{Time: 250 * time.Millisecond, Peak: 90 * megabyte},
		peerName: "Volcano", peer: cost{Time: 20 * time.Second, Unfinished: true}, target: "100×",
	}
	for judged, want := range map[bool]string{
		true:  "|Session|1000|250 ms|||90 MB|Volcano|>20.0 s||>80.0×|MISSED: 100×||\n",
		false: "|Session|1000|250 ms|||90 MB|Volcano|>20.0 s||>80.0×|||\n",
	} {
		var out strings.Builder
		(&trial{table: &table{&out}, nodes: 1000, judged: judged}).print(r)
		if got := cells(out.String()); got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	}
}

func TestVolcanosSessionIsReadFromItsMetrics(t *testing.T) {
	got, err := sessionIn(strings.NewReader(`# TYPE volcano_e2e_scheduling_latency_milliseconds histogram
volcano_e2e_scheduling_latency_milliseconds_sum 2500
volcano_e2e_scheduling_latency_milliseconds_count 1
# TYPE volcano_open_session_duration_milliseconds histogram
volcano_open_session_duration_milliseconds_sum 100
# TYPE volcano_action_scheduling_latency_milliseconds histogram
volcano_action_scheduling_latency_milliseconds_sum{action="enqueue"} 20
volcano_action_scheduling_latency_milliseconds_sum{action="allocate"} 2000
volcano_action_scheduling_latency_milliseconds_count{action="backfill"} 1
# TYPE volcano_task_scheduling_latency_milliseconds histogram
volcano_task_scheduling_latency_milliseconds_count{stage="Assumed"} 200
volcano_task_scheduling_latency_milliseconds_count{stage="Bound"} 150
`))
	if want := (volcanoSession{cost{Time: 2120 * time.Millisecond}, 2500 * time.Millisecond, 200}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestBindsAreCountedOnARealAPIServer(t *testing.T) {
	tried := &trial{options: &options{patience: 5 * time.Minute}}
	got, err := tried.timeBinder(t.Context(), scale.Build(scale.Burst, 10), bindDirectly)
	if err != nil || got.Unfinished || got.Time == 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWrongFlagsAreRefused(t *testing.T) {
	for args, want := range map[string]string{"-rows bust": `there is no "bust"`, "-nodes 5": "from 10 up", "-peers some": "see -help"} {
		if _, err := parseOptions(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}
