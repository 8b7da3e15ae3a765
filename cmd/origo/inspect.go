package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/runfolder"
	"github.com/origo/origo/onnx"
)

type inspectCommand struct {
	Path string `arg:"" name:"model" help:"A run folder, finished or not, a saved model or checkpoint, or an .onnx file."`
	JSON bool   `help:"Print one JSON object, with no list cut short."`
}

// An inspection is all that inspect prints. In a shape, -1 is a size that may vary.
type inspection struct {
	Model      string  `json:"model"`
	Parameters int     `json:"parameters"`
	Inputs     []port  `json:"inputs"`
	Outputs    []port  `json:"outputs"`
	Layers     []layer `json:"layers"`

	// Of a model that origo saved:
	Task      engine.Task       `json:"task,omitempty"`
	Data      data.Kind         `json:"data,omitempty"`
	Steps     int               `json:"steps,omitempty"`
	Settings  map[string]string `json:"settings,omitempty"`
	Columns   []string          `json:"columns,omitempty"`
	Target    string            `json:"target,omitempty"`
	Classes   []string          `json:"classes,omitempty"`
	Functions []string          `json:"functions,omitempty"`
	Hidden    []string          `json:"hidden,omitempty"`
	table     metric.Table

	// Of a run folder:
	State     string                 `json:"state,omitempty"`
	LastEpoch *modelfile.EpochRecord `json:"last_epoch,omitempty"`
	Results   map[string]float64     `json:"results,omitempty"`

	// Of an ONNX file:
	Constants int    `json:"constants,omitempty"`
	Opset     int    `json:"opset,omitempty"`
	Producer  string `json:"producer,omitempty"`
	Refusal   string `json:"refusal,omitempty"`
}

type port struct {
	Name    string   `json:"name"`
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Classes []string `json:"classes,omitempty"`
}

type layer struct {
	Name       string   `json:"name"`
	Op         string   `json:"op,omitempty"`
	Output     []int    `json:"output,omitempty"`
	Parameters int      `json:"parameters"`
	Weights    []weight `json:"weights,omitempty"`
}

type weight struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
}

// The states of a run.
const (
	finished   = "finished"
	unfinished = "unfinished"
)

func (c *inspectCommand) Run(s *shell) error {
	in := inspection{Inputs: []port{}, Outputs: []port{}, Layers: []layer{}}
	read := in.readSaved
	switch {
	case isONNX(c.Path):
		read = in.readONNX
	case isFolder(c.Path):
		read = in.readRun
	}
	if err := read(c.Path); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(s, in)
	}
	return in.print(s)
}

func (in *inspection) readSaved(path string) error {
	return deviceFlags{}.with("cpu", func(d *device.Device) error {
		net, err := engine.Load(d, path)
		if err != nil {
			return err
		}
		defer net.Close()
		outline, err := net.Outline()
		if err != nil {
			return fault.Inputf("%s: %w", path, err)
		}
		in.describeNet(net, outline)
		return nil
	})
}

func (in *inspection) describeNet(net *engine.Net, outline engine.Outline) {
	info := net.Info()
	in.Model = info.Name
	in.Parameters = info.Parameters
	in.Task = info.Task
	in.Data = info.Schema.Kind
	in.Steps = info.Steps
	in.Settings = info.Settings
	in.Target = info.Schema.Target
	in.Functions = info.Functions
	in.table = info.Metrics
	if info.Classifier {
		in.Classes = info.Schema.Classes
	}
	for _, column := range info.Schema.Columns {
		in.Columns = append(in.Columns, column.Name)
	}
	signature, _ := net.Signature(predictFunction)
	in.Hidden = signature.Hidden
	in.Inputs = portsOf(signature.Inputs)
	in.Outputs = portsOf(outline.Outputs)
	for i, output := range in.Outputs {
		in.Outputs[i].Classes = classesOf(info.Schema, output.Name)
	}
	for _, l := range outline.Layers {
		described := layer{Name: l.Name, Output: l.Output, Parameters: l.Parameters}
		for _, name := range l.Variables {
			described.Weights = append(described.Weights, weight{name, net.Store().Shape(name)})
		}
		in.Layers = append(in.Layers, described)
	}
}

func portsOf(byName map[string]engine.Port) (ports []port) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p := port{Name: name, DType: byName[name].DType.String(), Shape: []int{}}
		for _, size := range byName[name].Shape {
			p.Shape = append(p.Shape, max(-1, size))
		}
		ports = append(ports, p)
	}
	return ports
}

// readRun takes no lock, since every file that it reads is replaced atomically.
func (in *inspection) readRun(path string) (err error) {
	dir := runfolder.Dir(path)
	in.State = unfinished
	in.LastEpoch, err = lastEpoch(dir)
	switch {
	case err != nil:
		return err
	case dir.Has(runfolder.Model):
		return in.readFinished(dir)
	case dir.Has(runfolder.Checkpoint):
		return in.readSaved(dir.Path(runfolder.Checkpoint))
	case in.LastEpoch == nil:
		return fault.Inputf("%s holds no model, checkpoint or epoch: it is not a run folder, or its run has only just begun", path)
	}
	return nil
}

func (in *inspection) readFinished(dir runfolder.Dir) error {
	if err := in.readSaved(dir.Path(runfolder.Model)); err != nil {
		return err
	}
	// A run that is given more epochs keeps its former model until they are over.
	if in.LastEpoch == nil || in.LastEpoch.Steps <= in.Steps {
		in.State = finished
	}
	for _, file := range []string{foldsFile, resultFile} {
		text, err := os.ReadFile(dir.Path(file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var r result
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err != nil {
			return fault.Inputf("%s: %w", dir.Path(file), err)
		}
		if r.Steps == in.Steps {
			in.Results = r.Metrics
		}
	}
	return nil
}

// lastEpoch is nil if none has been logged.
func lastEpoch(dir runfolder.Dir) (record *modelfile.EpochRecord, err error) {
	if !dir.Has(runfolder.History) {
		return nil, nil
	}
	path := dir.Path(runfolder.History)
	text, err := os.ReadFile(path)
	text = bytes.TrimSpace(text)
	if len(text) > 0 {
		err = json.Unmarshal(text[bytes.LastIndexByte(text, '\n')+1:], &record)
	}
	if err != nil {
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return record, nil
}

// readONNX takes each node for a layer.
func (in *inspection) readONNX(path string) error {
	outline, err := onnx.ReadOutline(path)
	if err != nil {
		return err
	}
	in.Model = path
	in.Parameters = outline.Parameters
	in.Constants = outline.Constants
	in.Opset = outline.Opset
	in.Producer = outline.Producer
	if outline.Refusal != nil {
		in.Refusal = outline.Refusal.Error()
	}
	for _, p := range outline.Inputs {
		in.Inputs = append(in.Inputs, port{Name: p.Name, DType: p.Type, Shape: p.Shape})
	}
	for _, p := range outline.Outputs {
		in.Outputs = append(in.Outputs, port{Name: p.Name, DType: p.Type, Shape: p.Shape})
	}
	for _, node := range outline.Nodes {
		described := layer{Name: node.Name, Op: node.Op}
		// The name of a value is what --output takes.
		if len(node.Outputs) > 0 && node.Outputs[0] != "" {
			described.Name = node.Outputs[0]
		}
		for _, name := range node.Inputs {
			if array, ok := outline.Initializers[name]; ok {
				described.Weights = append(described.Weights, weight{name, array.Shape})
				described.Parameters += array.Parameters
			}
		}
		in.Layers = append(in.Layers, described)
	}
	return nil
}
