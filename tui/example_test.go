package tui_test

import (
	"context"
	"log"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui"
)

// This opens a recorded trace where a gang's placement was first undone.
func ExampleRun() {
	history, err := trace.OpenLog("./trace")
	if err != nil {
		log.Fatal(err)
	}
	if err := tui.Run(context.Background(), history, tui.Options{Breakpoints: []string{"job=lab/train discard"}}); err != nil {
		log.Fatal(err)
	}
}
