package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
)

// predictFunction is the function of a model that the command calls.
const predictFunction = "predict"

// namedChunk is how many items to compute at once, where a hidden value may be far larger than a prediction.
const namedChunk = 64

// readRawInputs reads an array for each of a model's inputs from an npz file.
func readRawInputs(s *shell, net *engine.Net, path string) (data.Fields, error) {
	signature, _ := net.Signature(predictFunction)
	var fields []data.Field
	for _, name := range slices.Sorted(maps.Keys(signature.Inputs)) {
		fields = append(fields, data.Field{Name: name, DType: signature.Inputs[name].DType.String()})
	}
	return data.ReadArrays(s, path, fields)
}

// predictRaw goes from arrays to arrays, by the names of the model's inputs and outputs.
func (c *predictCommand) predictRaw(s *shell, net *engine.Net) error {
	inputs, err := readRawInputs(s, net, c.Inputs[0])
	if err != nil {
		return err
	}
	outputs, err := net.Call(s, predictFunction, inputs, c.Output...)
	if err != nil {
		return fmt.Errorf("%s: %w", data.InputName(c.Inputs[0]), err)
	}
	var archive bytes.Buffer
	if err := data.WriteArrays(&archive, outputs); err != nil {
		return err
	}
	if c.Raw == standardOutput {
		_, err := archive.WriteTo(s)
		return err
	}
	if err := writeFile(c.Raw, archive.Bytes()); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		s.notef("%s: %s is %v%v", c.Raw, name, outputs[name].Dtype(), []int(outputs[name].Shape()))
	}
	return nil
}

// checkRaw refuses, before any work, what --raw cannot do.
func (c *predictCommand) checkRaw() error {
	switch {
	case len(c.Inputs) > 1:
		return fault.Inputf("--raw takes one npz file, and there are %d inputs", len(c.Inputs))
	case c.Raw == standardOutput:
		return nil
	case isSameFile(c.Inputs[0], c.Raw):
		return fault.Inputf("--raw would overwrite the input, %s: give it another name", c.Raw)
	}
	return checkDestination("--raw", c.Raw, arraysOutput)
}

// predictNamed prints the values that --output names, as they are, or else every output, decoded.
func (c *predictCommand) predictNamed(s *shell, net *engine.Net, out *csv.Writer) error {
	schema := net.Info().Schema
	set, names, err := c.readInputs(s, schema)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.predictJSON(s, net, set, names)
	}
	wanted := c.Output
	spell := plainColumns
	if wanted == nil {
		signature, _ := net.Signature(predictFunction)
		wanted = signature.Outputs
		spell = func(name string, output *tensor.Dense, i int) (columns, error) {
			return decodedColumns(name, classesOf(schema, name), output, i)
		}
	}
	return predictChunks(s, net, set, namedChunk, wanted, func(chunk []int32, outputs data.Fields) error {
		var rows [][]string
		for i, item := range chunk {
			header := []string{"input"}
			row := []string{asText(names[item])}
			for _, name := range wanted {
				spelled, err := spell(name, outputs[name], i)
				if err != nil {
					return fmt.Errorf("%s: %w", names[item], err)
				}
				header = append(header, spelled.headings...)
				row = append(row, spelled.cells...)
			}
			if item == 0 {
				rows = append(rows, header)
			}
			rows = append(rows, row)
		}
		return out.WriteAll(rows)
	})
}

// classesOf gives those of the target that has an output's name, if there is one.
func classesOf(schema data.Schema, output string) []string {
	for _, field := range schema.Named {
		if field.Target && field.Name == output {
			return field.Classes
		}
	}
	return nil
}

// columns spell one item of one output.
type columns struct{ headings, cells []string }

// plainColumns gives the numbers of item i. Only the first item of a batch gets headings.
func plainColumns(name string, output *tensor.Dense, i int) (columns, error) {
	spelled := columns{cells: numberCells(output, i)}
	if i == 0 {
		spelled.headings = numbered(name, len(spelled.cells))
	}
	return spelled, nil
}

// decodedColumns gives the likeliest class and the probabilities, if an output has a score for
// each of some classes, and otherwise its numbers. It refuses an item that is not finite.
func decodedColumns(name string, classes []string, output *tensor.Dense, i int) (columns, error) {
	if output.Dtype() != tensor.Float32 {
		return plainColumns(name, output, i)
	}
	info := engine.Info{Task: engine.Embed}
	if shape := output.Shape(); len(shape) > 1 && shape[len(shape)-1] == len(classes) {
		info = engine.Info{Task: engine.Classify, Classifier: true, Schema: data.Schema{Classes: classes}}
	}
	reading, err := readout.Item(info, output, i)
	if err != nil {
		return columns{}, err
	}
	if !info.Classifier {
		return plainColumns(name, output, i)
	}
	spelled := columns{cells: cells(info, reading)}
	for _, heading := range headings(info, reading) {
		suffix, isPrediction := strings.CutPrefix(heading, "prediction")
		if !isPrediction {
			suffix = "_" + heading
		}
		spelled.headings = append(spelled.headings, asText(name+suffix))
	}
	return spelled, nil
}

// numberCells spells item i of an output, with every digit of an integer.
func numberCells(output *tensor.Dense, i int) (cells []string) {
	size := output.Size() / output.Shape()[0]
	if output.Dtype() == tensor.Int32 {
		for _, v := range output.Int32s()[i*size:][:size] {
			cells = append(cells, strconv.Itoa(int(v)))
		}
		return cells
	}
	for _, v := range output.Float32s()[i*size:][:size] {
		cells = append(cells, formatNumber(v))
	}
	return cells
}

// numbered names the columns of a value with so many numbers.
func numbered(name string, count int) (names []string) {
	if count == 1 {
		return []string{asText(name)}
	}
	for i := range count {
		names = append(names, asText(fmt.Sprint(name, "_", i+1)))
	}
	return names
}
