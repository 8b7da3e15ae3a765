package models

import (
	"path/filepath"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/finetune"
	"github.com/origo/origo/onnx"
)

// IsImported reports whether a model's name is the path of an ONNX file, which package [finetune] trains.
func IsImported(name string) bool { return strings.EqualFold(filepath.Ext(name), ".onnx") }

// imported is the entry for an ONNX file. The model has the file's name, without its folder.
func imported(path string) (entry, error) {
	body, err := onnx.Open(path)
	if err != nil {
		return entry{}, err
	}
	build := func(set *data.Set, body *onnx.Model, c finetune.Config) engine.Model {
		model := finetune.New(set, body, c)
		model.Name = filepath.Base(path)
		return model
	}
	e := variantEntry(path, "an ONNX model to fine-tune", anyNumbers, body, finetune.Default, build)
	e.ImageSize = finetune.ImageSize(body)
	return e, nil
}
