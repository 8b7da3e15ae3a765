package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/replace"
)

// The kinds of file that the command writes.
var (
	onnxOutput = replace.Kind{Stranger: "origo export did not write", Recognises: func(head []byte) bool {
		// Field 1 is the version, in one byte, and field 2 the producer's name.
		return head[0] == 0x08 && bytes.HasPrefix(head[min(2, len(head)):], []byte("\x12\x05origo"))
	}}
	samplesOutput = replace.Kind{Stranger: "origo sample did not draw", Recognises: func(head []byte) bool {
		return bytes.HasPrefix(head[min(pngHeaderBytes, len(head)):], softwareChunk())
	}}
	chartOutput = replace.Kind{Stranger: "origo bench did not draw", Recognises: func(head []byte) bool {
		return bytes.HasPrefix(head, []byte("<svg ")) && bytes.Contains(head, []byte("<title>GFLOP/s of a step;"))
	}}
	arraysOutput = replace.Kind{Stranger: "origo predict did not write", Recognises: data.WroteArrays}
	sourceOutput = replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		var record struct {
			Seed     *uint64
			Checksum *string
		}
		return json.Unmarshal(head, &record) == nil && record.Seed != nil && record.Checksum != nil
	}}
	resultOutput = replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(`{"model":`)) && bytes.Contains(head, []byte(`,"metrics":{`))
	}}
	foldsOutput = replace.Kind{Stranger: "no run wrote", Recognises: func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(`{"model":`)) && bytes.Contains(head, []byte(`,"folds":[`))
	}}
)

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// standardOutput stands in place of a file's name.
const standardOutput = "-"

// checkDestination refuses, before any work, a file that a flag must not write.
func checkDestination(flag, path string, kind replace.Kind) error {
	switch {
	case path == standardOutput:
		return fault.Inputf("%s names the file to write, and cannot write to standard output", flag)
	case filepath.Ext(path) == ".safetensors":
		return fault.Inputf("%s names the file to write, and %s is the name of a saved model", flag, path)
	case isFolder(path):
		return fault.Inputf("%s names the file to write, and %q is a folder", flag, path)
	case !isFolder(filepath.Dir(path)):
		return fault.Inputf("there is no folder %s", filepath.Dir(path))
	}
	return kind.Check(path, "give "+flag+" another name")
}

// checkOut refuses, before the data is read, a run folder that training must not write to.
func (c *trainCommand) checkOut() error {
	if c.Out == "" || !c.leads() {
		return nil
	}
	if err := (engine.Options{Dir: c.Out, Resume: c.Resume}).CheckDir(); err != nil {
		return err
	}
	const remedy = "choose another folder"
	if c.Folds != 0 {
		if err := foldsOutput.Check(filepath.Join(c.Out, foldsFile), remedy); err != nil {
			return err
		}
	}
	return cmp.Or(resultOutput.Check(filepath.Join(c.Out, resultFile), remedy), sourceOutput.Check(filepath.Join(c.Out, sourceFile), remedy))
}

func writeFile(path string, contents []byte) error {
	if err := atomicwriter.WriteFile(path, contents, 0o644); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
