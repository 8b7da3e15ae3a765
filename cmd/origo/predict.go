package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
	"github.com/origo/origo/internal/scores"
	"github.com/origo/origo/models"
)

type predictCommand struct {
	trained
	Inputs []string `arg:"" name:"input" help:"Images, folders of them, tables, or IDX, CIFAR or NumPy files; files with a text a line; series, which are continued; texts, whose next symbol is predicted; or ratings, for whose users items are recommended. For a model with named fields, npz or CSV files. A lone - reads standard input."`
	Top    int      `help:"How many items to recommend to each user." default:"10"`
	Output []string `help:"Give this output or named hidden value, in place of the prediction. Repeatable." placeholder:"NAME" sep:"none"`
	Raw    string   `help:"Read one npz file by the names of the model's inputs, with no preprocessing, and write the outputs to this one, or with - to standard output." placeholder:"OUT.npz" xor:"form"`
	readFlags
	JSON bool `help:"Print a line of JSON for each prediction, in place of CSV." xor:"form"`
}

func (c *predictCommand) Run(s *shell) error {
	if c.Top < 1 {
		return fault.Inputf("--top is %d, and must be at least 1", c.Top)
	}
	if first := slices.Index(c.Inputs, data.Stdin); first >= 0 && slices.Contains(c.Inputs[first+1:], data.Stdin) {
		return fault.Inputf("standard input can be read only once, and - is given twice")
	}
	if c.Raw != "" {
		if err := c.checkRaw(); err != nil {
			return err
		}
		return c.withLoaded(s, loadAny, func(net *engine.Net, _ *device.Device) error { return c.predictRaw(s, net) })
	}
	return c.withNet(s, func(net *engine.Net, _ *device.Device) error {
		info := net.Info()
		out := csv.NewWriter(s)
		switch {
		case c.Output != nil:
			return c.predictNamed(s, net, out)
		case info.Schema.Kind == data.Text:
			return c.predictText(s, net, out)
		case info.Output == "":
			return c.predictNamed(s, net, out)
		case info.Schema.Kind == data.Series:
			return c.forecast(s, net, out)
		case info.Schema.Kind == data.Ratings:
			return c.recommend(s, net, out)
		}
		return c.predictItems(s, net, out)
	})
}

func (c *predictCommand) predictText(s *shell, net *engine.Net, out *csv.Writer) error {
	rows := [][]string{{"input", "prediction"}}
	var entries []readout.Entry
	for _, path := range c.Inputs {
		text, err := data.ReadText(path, data.Options{Encoding: c.Encoding, OptionName: flagOf})
		if err != nil {
			return err
		}
		name := data.InputName(path)
		next, err := models.Sample(net, models.SampleOptions{Prompt: text, Count: 1})
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		rows = append(rows, []string{asText(name), asText(next.Text)})
		entries = append(entries, readout.Entry{Input: name, Prediction: readout.Marshal(next.Text)})
	}
	if c.JSON {
		return printEntries(s, entries)
	}
	return out.WriteAll(rows)
}

func (c *predictCommand) readInputs(s *shell, schema data.Schema) (set *data.Set, names []string, err error) {
	err = c.reading(s, data.Options{}, func(opts data.Options) (err error) {
		set, names, err = data.ReadInputs(s, schema, c.Inputs, opts)
		return err
	})
	return set, names, err
}

func (c *predictCommand) predictItems(s *shell, net *engine.Net, out *csv.Writer) error {
	info := net.Info()
	set, names, err := c.readInputs(s, info.Schema)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.predictJSON(s, net, set, names)
	}
	return predictChunks(s, net, set, 1024, []string{info.Output}, func(chunk []int32, outputs data.Fields) error {
		output := outputs[info.Output]
		floats := asFloats(output)
		var rows [][]string
		for i, item := range chunk {
			reading, err := readout.Item(info, floats, i)
			if err != nil {
				return fmt.Errorf("%s: %w", names[item], err)
			}
			if item == 0 {
				rows = append(rows, append([]string{"input"}, headings(info, reading)...))
			}
			row := cells(info, reading)
			if info.Task == engine.Embed && output.Dtype() == tensor.Int32 {
				copy(row[1:], numberCells(output, i)) // float32 rounds those over 2^24
			}
			rows = append(rows, append([]string{asText(names[item])}, row...))
		}
		return out.WriteAll(rows)
	})
}

// predictChunks computes some outputs for so many items at a time, since a set or its outputs may be larger than memory.
func predictChunks(s *shell, net *engine.Net, set *data.Set, size int, outputs []string, use func(chunk []int32, outputs data.Fields) error) error {
	for chunk := range slices.Chunk(ascending(set.Len()), size) {
		inputs, err := set.Read(s, chunk)
		if err != nil {
			return err
		}
		for _, field := range set.Fields() {
			if field.Target {
				delete(inputs, field.Name)
			}
		}
		results, err := net.Call(s, predictFunction, inputs, outputs...)
		if err != nil {
			return err
		}
		if err := use(chunk, results); err != nil {
			return err
		}
	}
	return nil
}

func asFloats(output *tensor.Dense) *tensor.Dense {
	if output.Dtype() == tensor.Float32 {
		return output
	}
	values := make([]float32, output.Size())
	for i, v := range output.Int32s() {
		values[i] = float32(v)
	}
	return tensor.New(tensor.WithShape(output.Shape()...), tensor.WithBacking(values))
}

// headings names the cells of a prediction.
func headings(info engine.Info, r readout.Reading) []string {
	names := []string{"prediction"}
	switch {
	case info.Task == engine.Transduce:
	case len(r.Classes) == 1:
		for _, class := range info.Schema.Classes[:len(r.Values)] {
			names = append(names, "p_"+class)
		}
	case info.Classifier || info.Task == engine.Regress:
		for i := 2; i <= len(r.Classes)+len(r.Numbers); i++ {
			names = append(names, fmt.Sprint("prediction_", i))
		}
	default:
		for i := range r.Values {
			names = append(names, fmt.Sprint("feature_", i+1))
		}
	}
	return names
}

func cells(info engine.Info, r readout.Reading) (row []string) {
	switch {
	case info.Task == engine.Transduce:
		return []string{asText(r.Text)}
	case info.Task == engine.Regress:
		for _, number := range r.Numbers {
			row = append(row, formatTarget(info, number))
		}
		return row
	case info.Classifier:
		for _, class := range r.Classes {
			row = append(row, asText(class))
		}
		if len(row) > 1 {
			return row
		}
	default:
		row = []string{fmt.Sprint("feature_", scores.Best(r.Values)+1)}
	}
	for _, v := range r.Values {
		row = append(row, formatNumber(v))
	}
	return row
}

func formatNumber(v float32) string { return strconv.FormatFloat(float64(v), 'g', -1, 32) }

// formatTarget gives a predicted target all the digits that it has. Only a shifted or scaled one has more than a float32.
func formatTarget(info engine.Info, v float64) string {
	switch {
	case info.Schema.TargetScales == nil:
		return formatNumber(float32(v))
	case math.Abs(v) >= 1 && math.Abs(v) < 1e16: // an exponent would hide the digits that differ
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// asText keeps a spreadsheet from running a name as a formula.
func asText(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err != nil && len(cell) > 1 && strings.ContainsAny(cell[:1], "=+-@\t\r") {
		return "'" + cell
	}
	return cell
}
