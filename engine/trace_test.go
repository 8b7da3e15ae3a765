package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// A checksum catches accidents, but a file may also come from another program.
func replayText(store *Store, text string) error {
	var f modelfile.Function
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		return err
	}
	g := store.Graph()
	sizes := modelfile.Sizes{Batch: 2}
	inputs := g.feed([]modelfile.Port{{Name: "x", DType: "float32", Shape: []int{Batch, 2, 2, 1}}}, sizes)
	for name, v := range g.replay(&f, inputs, sizes) {
		if v.shape().Len() < 1<<16 {
			g.Output(name, v)
		}
	}
	(&Program{ports: g.ports}).Close()
	return g.err
}

var damagedTraces = map[string]string{
	`{"calls":[{"op":"Sinh"}]}`:                                                        `the op "Sinh"`,
	`{"calls":[{"op":"Variable","name":"w"}]}`:                                         `lacks "w"`,
	`{"calls":[{"op":"Exp","args":[0]}]}`:                                              "graph is damaged",
	`{"calls":[{"op":"Input","name":"y"}]}`:                                            "graph is damaged",
	`{"calls":[{"op":"Concat","ints":[0]}],"results":{"y":0}}`:                         "before it was set",
	`{"calls":[{"op":"Input","name":"x"}],"results":{"y":1}}`:                          "graph is damaged",
	`{"calls":[{"op":"Input","name":"x"},{"op":"MaxPool","args":[0],"ints":[0,0,0]}]}`: "does not fit",
}

func TestDamagedTracesGiveErrors(t *testing.T) {
	store := NewStore(testdevice.CPU(t, 1), 0)
	for text, want := range damagedTraces {
		if err := replayText(store, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReplayNeverPanics(f *testing.F) {
	for text := range damagedTraces {
		f.Add(text)
	}
	for op := range operations {
		f.Add(`{"calls":[{"op":"Input","name":"x"},{"op":"` + op + `","args":[0,0],"ints":[1,0,1],"floats":[1,1,1]}],"results":{"y":1}}`)
	}
	store := NewStore(testdevice.CPU(f, 1), 0)
	f.Fuzz(func(_ *testing.T, text string) { _ = replayText(store, text) })
}
