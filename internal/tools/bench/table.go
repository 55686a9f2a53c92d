package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/internal/version"
)

// cost is what one program took. A zero field was not measured.
type cost struct {
	Time time.Duration
	// Peak is the most resident memory, in bytes.
	Peak int64
	// Unfinished is set if Time is only how long it was waited for.
	Unfinished bool
}

type row struct {
	work string
	own  cost
	// size takes the place of own's time, in bytes.
	size              float64
	untraced, loading time.Duration
	peerName          string
	peer              cost
	// target is shown, and met judged, only at the size where it applies.
	target string
	met    bool
	notes  []string
}

// speedup is how many times as long the peer took, or 0 if that is unknown.
func (r row) speedup() float64 {
	if r.own.Time == 0 || r.own.Unfinished {
		return 0
	}
	return float64(r.peer.Time) / float64(r.own.Time)
}

type column struct {
	title string
	// A negative width aligns to the left.
	width int
}

var columns = []column{
	{"Work", -24}, {"Nodes", 5}, {"vcdebug", 8}, {"Untraced", 8}, {"Loading", 8}, {"Memory", 7},
	{"Peer", -14}, {"Its time", 8}, {"Its memory", 10}, {"Ratio", 6}, {"Target", -22}, {"Notes", -5},
}

type table struct{ out io.Writer }

func newTable(out io.Writer) *table {
	fmt.Fprintf(out, "vcdebug %s, %s, %s/%s, %d cores%s\n\n",
		version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), processorName())
	var titles, rules []string
	for _, c := range columns {
		rule := strings.Repeat("-", max(c.width, -c.width))
		if c.width > 0 {
			rule = rule[1:] + ":"
		}
		titles, rules = append(titles, c.title), append(rules, rule)
	}
	t := &table{out}
	t.line(titles...)
	t.line(rules...)
	return t
}

func (t *table) line(cells ...string) {
	var line strings.Builder
	for i, cell := range cells {
		fmt.Fprintf(&line, "| %*s ", columns[i].width, cell)
	}
	fmt.Fprintln(t.out, line.String()+"|")
}

func (t *trial) print(r row) {
	own, ratio, target := r.own.timeText(), "", ""
	if r.size > 0 {
		own = figure(r.size) + " B"
	}
	if r.speedup() > 0 {
		ratio = r.peer.prefix() + figure(r.speedup()) + "×"
	}
	switch {
	case !t.judged || r.target == "":
	case r.met:
		target = "met: " + r.target
	default:
		target = "MISSED: " + r.target
	}
	t.table.line(r.work, strconv.Itoa(t.nodes), own, duration(r.untraced), duration(r.loading), megabytes(r.own.Peak),
		r.peerName, r.peer.timeText(), megabytes(r.peer.Peak), ratio, target, strings.Join(r.notes, "; "))
}

func (c cost) prefix() string {
	if c.Unfinished {
		return ">"
	}
	return ""
}

func (c cost) timeText() string { return c.prefix() + duration(c.Time) }

// figure writes a positive number to three significant digits, or whole.
func figure(value float64) string {
	return strconv.FormatFloat(value, 'f', min(max(2-int(math.Floor(math.Log10(value))), 0), 3), 64)
}

func duration(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < time.Second:
		return figure(d.Seconds()*1000) + " ms"
	}
	return figure(d.Seconds()) + " s"
}

const megabyte = 1_000_000

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/megabyte)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
