package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// output is the value of -o.
type output string

const (
	outputText output = "text"
	outputWide output = "wide"
	outputJSON output = "json"
	outputYAML output = "yaml"
)

// outputFlag takes one of the formats that its command has.
type outputFlag struct {
	chosen output
	names  []string
}

// addOutputFlag offers text, JSON, YAML and the other formats.
func addOutputFlag(cmd *cobra.Command, others ...output) *output {
	formats := slices.Concat([]output{outputText}, others, []output{outputJSON, outputYAML})
	f := &outputFlag{outputText, lists.Map(formats, func(o output) string { return string(o) })}
	cmd.Flags().VarP(f, "output", "o", "Output format: "+text.Either(f.names))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(f.names, cobra.ShellCompDirectiveNoFileComp))
	return &f.chosen
}

func (f *outputFlag) String() string { return string(f.chosen) }
func (*outputFlag) Type() string     { return "format" }

func (f *outputFlag) Set(value string) error {
	if !slices.Contains(f.names, value) {
		return errors.New("use " + text.Either(f.names))
	}
	f.chosen = output(value)
	return nil
}

func (o *output) isText() bool { return *o == outputText || *o == outputWide }

// print writes value as JSON or YAML, or has render write it as text. The
// writer keeps its first error, so render need not check each write.
func (o *output) print(cmd *cobra.Command, value any, render func(w io.Writer, term report.Terminal) error) error {
	w := bufio.NewWriter(cmd.OutOrStdout())
	var err error
	if o.isText() {
		err = render(w, report.TerminalOf(cmd.OutOrStdout()))
	} else {
		err = o.encode(w, value)
	}
	return errors.Join(err, w.Flush())
}

func (o *output) encode(w io.Writer, value any) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	encoded := text.SafeJSON(buffer.Bytes())
	if *o == outputYAML {
		converted, err := yaml.JSONToYAML(encoded)
		if err != nil {
			return err
		}
		// The YAML writer unescapes direction overrides. JSON is YAML too, and keeps them escaped.
		if bytes.Equal(converted, text.SafeJSON(converted)) {
			encoded = converted
		}
	}
	_, err := w.Write(encoded)
	return err
}
