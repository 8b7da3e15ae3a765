// Origo trains neural networks on the CPU or an NVIDIA GPU. Run origo --help.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/origo/origo/internal/fault"
)

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Train   trainCommand   `cmd:"" help:"Train a model, and measure it on test data."`
	Eval    evalCommand    `cmd:"" help:"Measure a trained model."`
	Predict predictCommand `cmd:"" help:"Print a trained model's prediction for each input, as CSV or JSON."`
	Sample  sampleCommand  `cmd:"" help:"Draw pictures or text from a generative model."`
	Serve   serveCommand   `cmd:"" help:"Answer requests for a model's predictions over HTTP."`
	Inspect inspectCommand `cmd:"" help:"Describe a run, a saved model or an ONNX file: its layers, inputs, outputs and results."`
	Export  exportCommand  `cmd:"" help:"Write a trained model as ONNX."`
	Bench   benchCommand   `cmd:"" help:"Time and profile a model, or the benchmark workloads, on every device."`
	Doctor  doctorCommand  `cmd:"" help:"List the devices, and check every kernel on each."`
	Models  modelsCommand  `cmd:"" help:"List the models and their settings."`

	Completion completionCommand `cmd:"" help:"Print the script that makes a shell complete origo's commands, flags and models."`
}

// The exit statuses.
const (
	exitFailure     = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

func main() {
	exitOnSignals()
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	s := &shell{Context: ctx, stdout: stdout, stderr: stderr}
	parser := kong.Must(&commands{}, kong.Name("origo"), kong.Writers(stdout, stderr), kong.Vars{"version": version()},
		kong.Description("Train neural networks on the CPU or an NVIDIA GPU. Try: origo train auto --data FILE"))
	if completed(parser) {
		return 0
	}
	command, err := parser.Parse(args)
	if err != nil {
		err = fault.Inputf("%w (see origo --help)", err)
	} else {
		err = errors.Join(command.Run(s), s.writeErr)
	}
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		s.notef("origo: interrupted")
		return exitInterrupted
	}
	s.notef("origo: %s", fault.Message(err, flagOfOption))
	if guess := suggestion(err); guess != "" {
		s.notef("%s", guess)
	}
	if fault.IsInput(err) {
		return exitBadInput
	}
	return exitFailure
}

// version is the tag or the commit that Go stamped on the binary.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "origo (unknown)"
	}
	return "origo " + info.Main.Version
}

// shell is what a command runs in. Results go to stdout, and all else to stderr.
type shell struct {
	context.Context
	stdout, stderr io.Writer
	writeErr       error // the first failure to print a result
}

func (s *shell) Write(p []byte) (int, error) {
	if s.writeErr == nil {
		_, s.writeErr = s.stdout.Write(p)
	}
	return len(p), nil
}

func (s *shell) printf(format string, args ...any) { _, _ = fmt.Fprintf(s, format, args...) }

func (s *shell) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(s.stderr, escaped(fmt.Sprintf(format, args...), "\n\t"))
}

// printJSON prints one line. encoding/json alone would let the control characters above ASCII through.
func printJSON[T any](s *shell, v T) error {
	text, err := json.Marshal(v)
	if err == nil {
		s.printf("%s\n", escaped(string(text), ""))
	}
	return err
}
