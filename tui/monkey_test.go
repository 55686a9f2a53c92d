package tui

import (
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

var monkeyKeys = strings.Fields(`n n N s s s s S o O c c C t t e d d v y y w w i b B x r f z D D < > X ] [ } { . , ? + - j k h l g G 1 2 3 4 5 6 7 8
	enter enter enter esc esc tab up down left right pgup pgdown`)

var monkeyLines = []string{
	":break filter", ":break attempt", ":break reject", ":break 训练", ":clear", ":clear 9", ":step 40", ":step 0", ":session first", ":session 99",
	":diff 1", ":seed 2", ":whatif queue/default weight=3", ":config binpack=off", ":original", ":job nobody", ":pods", ":sessions", ":queue default", ":node \x1b[2J", ":", "/gpu", "/训练", "/",
	":p task", ":p node.idle", ":p '\\x1b[2J训练'", ":p nodes", ":display step", ":display", ":watch queue/default.figures", ":watch pod.node",
}

// Whatever is pressed, at any size, the screen is filled exactly.
func TestAnyKeysKeepTheScreenWhole(t *testing.T) {
	for seed, c := range fixtures.Cases() {
		t.Run(c.Name, func(t *testing.T) {
			in, origin, err := cluster.ReadFS(fixtures.FS, c.Path)
			if err != nil {
				t.Fatal(err)
			}
			// Every other cluster is abridged.
			sessions := simulate(t, source.FromInput(in, origin).Input(), scheduler.Options{RowLimit: seed % 2}, 3)
			d := drive(t, trace.NewMemory(sessions...), Options{Session: 1}, 80, 24)
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for range 200 {
				switch random.IntN(20) {
				case 0:
					d.send(tea.WindowSizeMsg{Width: leastWidth + random.IntN(140), Height: leastHeight + random.IntN(40)})
				case 1:
					button := tea.MouseLeft + tea.MouseButton(random.IntN(5))
					d.send(tea.MouseClickMsg{X: random.IntN(d.width), Y: random.IntN(d.height), Button: button})
				case 2, 3:
					d.keys(monkeyLines[random.IntN(len(monkeyLines))], "enter")
				default:
					d.keys(monkeyKeys[random.IntN(len(monkeyKeys))])
				}
				checkScreen(t, d)
			}
		})
	}
}

func checkScreen(t *testing.T, d *driver) {
	lines := d.front().lines()
	if len(lines) != d.height {
		t.Fatalf("%d lines on a screen of %d", len(lines), d.height)
	}
	for y, line := range lines {
		framed := y >= headerLines && y < d.height-len(d.front().footer())
		if width := ansi.StringWidth(line.String()); width > d.width || framed && width != d.width || strings.ContainsAny(line.String(), "\x1b\n") {
			t.Fatalf("line %d takes %d of %d columns:\n%s", y, width, d.width, d.text())
		}
	}
}
