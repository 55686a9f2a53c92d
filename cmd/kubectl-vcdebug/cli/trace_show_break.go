package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
)

// keepHits narrows the events of a session to a breakpoint's stops, and to the steps above and below them.
func keepHits(ctx context.Context, src *opened, terms string, events []int) (_ []int, warnings []string, err error) {
	b, err := seek.ParseBreakpoint(terms)
	if err != nil {
		return nil, nil, err
	}
	scene, err := sceneOf(src)
	if err != nil {
		return nil, nil, err
	}
	stops, err := scene.Stops(ctx, []seek.Breakpoint{b})
	if err == nil && len(stops) == 0 {
		err = seek.Answerable(ctx, scene, b)
		if why := seek.WhyNone(ctx, scene, []trace.Summary{scene.Session.Summary()}, b); why != "" {
			warnings = []string{"No step meets the terms; " + why}
		}
	}
	kept := make([]bool, scene.Len())
	for _, stop := range stops {
		if stop.Failure != "" {
			return nil, nil, fmt.Errorf("step %d cannot be tested: %s", stop.Step+1, stop.Failure)
		}
		for i := stop.Step; i < scene.Next(stop.Step); i++ {
			kept[i] = true
		}
		for _, i := range scene.Stack(stop.Step) {
			kept[i] = true
		}
	}
	return slices.DeleteFunc(events, func(i int) bool { return !kept[i] }), warnings, err
}

func sceneOf(src *opened) (*seek.Scene, error) {
	session, err := src.Session()
	if err != nil {
		return nil, err
	}
	history, err := src.History()
	return seek.NewScene(history, step.NewTree(session)), err
}
