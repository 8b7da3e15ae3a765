package models

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/runfolder"
	"github.com/origo/origo/models/gpt"
)

// configFile describes the weights in a folder that Hugging Face saved.
const configFile = "config.json"

// IsHuggingFace reports whether a path is a folder with a config.json, and no run of origo's.
func IsHuggingFace(path string) bool {
	_, err := os.Stat(filepath.Join(path, configFile))
	return err == nil && !runfolder.Dir(path).Has(runfolder.Checkpoint)
}

// LoadHuggingFace opens a GPT-2 that transformers saved in a folder with its tokenizer, as a gpt of the catalogue.
func LoadHuggingFace(d *device.Device, folder string) (*engine.Net, error) {
	info, err := ForeignInfo("gpt", folder)
	if err != nil {
		return nil, err
	}
	window := min(UsualWindow("gpt", nil, info), maxSize)
	schema, err := data.TokenizerSchema(folder, window)
	if err != nil {
		return nil, err
	}
	// One blank item gives the types.
	blank := tensor.New(tensor.Of(tensor.Int32), tensor.WithShape(1, window))
	set := &data.Set{Schema: schema, Inputs: blank, Targets: blank}
	model, err := NewLike("gpt", set, nil, info)
	if err != nil {
		return nil, err
	}
	return engine.NewNet(d, model, set, engine.Options{Pretrained: engine.Pretrained{Path: folder}})
}

// ForeignInfo describes weights that origo did not save, a file or its folder, as [NewLike] needs
// them to make the model of a name. For a gpt that is the config.json of Hugging Face's beside
// them. If nothing describes them, the result is empty.
func ForeignInfo(name, weights string) (engine.Info, error) {
	if name != "gpt" {
		return engine.Info{}, nil
	}
	path := filepath.Join(filepath.Dir(runfolder.ModelPath(weights)), configFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return engine.Info{}, nil
	}
	if err != nil {
		return engine.Info{}, fault.Inputf("%w", err)
	}
	config, err := gpt.ParseConfig(text)
	if err != nil {
		return engine.Info{}, fmt.Errorf("%s: %w", path, err)
	}
	info := engine.Info{Name: name, Settings: map[string]string{}}
	for _, f := range fieldsOf(reflect.ValueOf(&config).Elem()) {
		info.Settings[f.key] = f.String()
	}
	return info, nil
}
