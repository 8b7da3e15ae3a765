package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/origo/origo/engine/metric"
)

// A table aligns rows of cells, which may hold any text.
type table struct{ *tabwriter.Writer }

func newTable(s *shell) table { return table{tabwriter.NewWriter(s, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = escaped(cell, "")
	}
	_, _ = fmt.Fprintln(t, strings.TrimRight(strings.Join(cells, "\t"), "\t")) // the shell keeps the error
}

// fact is a row, unless there is nothing to say.
func (t table) fact(label, text string) {
	if text != "" {
		t.row(label, text)
	}
}

// print puts the layers first, so that the summary of a long model stays on the screen.
func (in *inspection) print(s *shell) error {
	t := newTable(s)
	if len(in.Layers) > 0 {
		in.printLayers(t)
		t.row()
	}
	in.printModel(t)
	in.printRun(t)
	return t.Flush()
}

func (in *inspection) printLayers(t table) {
	second := "output"
	if in.Layers[0].Op != "" {
		second = "op"
	}
	t.row("layer", second, "parameters", "weights")
	for _, l := range in.Layers {
		var weights []string
		for _, w := range l.Weights {
			weights = append(weights, strings.TrimPrefix(w.Name, l.Name+".")+spellShape(w.Shape))
		}
		t.row(l.Name, cmp.Or(l.Op, spellShape(l.Output), "-"), fmt.Sprintf("%10d", l.Parameters), cmp.Or(strings.Join(weights, ", "), "-"))
	}
}

func (in *inspection) printModel(t table) {
	t.fact("model", in.Model)
	t.fact("producer", in.Producer)
	if in.Opset > 0 {
		t.fact("opset", strconv.Itoa(in.Opset))
	}
	if in.Task != "" {
		t.fact("task", fmt.Sprintf("%s, on %s", in.Task, in.Data))
	}
	if len(in.Outputs) > 0 {
		t.fact("parameters", strconv.Itoa(in.Parameters))
	}
	if in.Constants > 0 {
		t.fact("constants", strconv.Itoa(in.Constants))
	}
	for _, p := range in.Inputs {
		t.fact("input", p.Name+" "+p.DType+spellShape(p.Shape))
	}
	for _, p := range in.Outputs {
		t.fact("output", p.Name+" "+p.DType+spellShape(p.Shape))
		if !slices.Equal(p.Classes, in.Classes) {
			t.fact("  classes", spellNames(p.Classes))
		}
	}
	t.fact("columns", spellNames(in.Columns))
	t.fact("target", in.Target)
	t.fact("classes", spellNames(in.Classes))
	t.fact("hidden", spellNames(in.Hidden))
	t.fact("functions", strings.Join(in.Functions, ", "))
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(in.Settings)) {
		settings = append(settings, key+"="+in.Settings[key])
	}
	t.fact("settings", strings.Join(settings, " "))
	if in.Steps > 0 {
		t.fact("steps", strconv.Itoa(in.Steps))
	}
	t.fact("not importable", in.Refusal)
}

func (in *inspection) printRun(t table) {
	t.fact("run", in.State)
	if e := in.LastEpoch; e != nil {
		t.fact("last epoch", fmt.Sprintf("%s %d: %s", e.Phase, e.Epoch, describe(e.Metrics, in.table, ", ")))
	}
	label := "results"
	for _, key := range slices.Sorted(maps.Keys(in.Results)) {
		t.row(label, metric.Label(key)+" "+in.table.Of(strings.TrimPrefix(key, ofTest)).Format(in.Results[key]))
		label = ""
	}
}

// spellShape is "" for a shape that is unknown.
func spellShape(shape []int) string {
	if shape == nil {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprint(shape), "-1", "?")
}

// spellNames quotes the first of some names, and counts them all.
func spellNames(names []string) string {
	const most = 20
	if len(names) == 0 {
		return ""
	}
	text := strings.Trim(fmt.Sprintf("%q", names[:min(most, len(names))]), "[]")
	if len(names) > most {
		text += " ..."
	}
	return fmt.Sprintf("%d: %s", len(names), text)
}
