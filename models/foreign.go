package models

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/runfolder"
	"github.com/origo/origo/models/gpt"
)

// ForeignInfo describes weights that origo did not save, a file or its folder, as [NewLike] needs
// them to make the model of a name. For a gpt that is the config.json of Hugging Face's beside
// them. If nothing describes them, the result is empty.
func ForeignInfo(name, weights string) (engine.Info, error) {
	if name != "gpt" {
		return engine.Info{}, nil
	}
	path := filepath.Join(filepath.Dir(runfolder.ModelPath(weights)), "config.json")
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
