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

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// output is the value of -o.
type output string

const (
	outputText output = "text"
	outputJSON output = "json"
	outputYAML output = "yaml"
)

var outputNames = []string{string(outputText), string(outputJSON), string(outputYAML)}

func addOutputFlag(cmd *cobra.Command) *output {
	o := outputText
	cmd.Flags().VarP(&o, "output", "o", "Output format: "+text.Either(outputNames))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(outputNames, cobra.ShellCompDirectiveNoFileComp))
	return &o
}

func (o *output) String() string { return string(*o) }
func (*output) Type() string     { return "format" }

func (o *output) Set(value string) error {
	if !slices.Contains(outputNames, value) {
		return errors.New("use " + text.Either(outputNames))
	}
	*o = output(value)
	return nil
}

// print writes value as JSON or YAML, or has render write it as text. The
// writer keeps its first error, so render need not check each write.
func (o *output) print(cmd *cobra.Command, value any, render func(w io.Writer, term report.Terminal) error) error {
	w := bufio.NewWriter(cmd.OutOrStdout())
	var err error
	if *o == outputText {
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
