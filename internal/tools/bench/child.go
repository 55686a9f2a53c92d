package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Peak memory belongs to a process, so measurements run in children of this
// program. So do commands: on Linux a process's peak starts from that of the
// one that launched it, which must therefore be small.
const (
	childArgument = "child"
	childSessions = "sessions"
	childCommand  = "command"
)

func askChild[T any](ctx context.Context, args ...string) (answer T, err error) {
	self, err := os.Executable()
	if err != nil {
		return answer, err
	}
	output, err := outputOf(exec.CommandContext(ctx, self, append([]string{childArgument}, args...)...))
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(output, &answer)
}

func serveParent(ctx context.Context, args []string, out io.Writer) error {
	switch {
	case len(args) == 3 && args[0] == childSessions:
		runs, err := strconv.Atoi(args[2])
		if err != nil {
			return err
		}
		measured, err := measureSessions(args[1], runs)
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(measured)
	case len(args) > 1 && args[0] == childCommand:
		command, started := exec.CommandContext(ctx, args[1], args[2:]...), time.Now()
		output, err := outputOf(command)
		if err != nil {
			return err
		}
		return json.NewEncoder(out).Encode(commandRun{cost{Time: time.Since(started), Peak: peakOfEnded(command.ProcessState)}, output})
	}
	return fmt.Errorf("no such task: %q", args)
}

type commandRun struct {
	Cost   cost
	Output []byte
}

func outputOf(command *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, stderr.String())
	}
	return output, nil
}
