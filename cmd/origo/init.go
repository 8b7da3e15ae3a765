package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/runfolder"
	"github.com/origo/origo/models"
)

// startingModel describes the model that --init names. Of a file that is not origo's, it has at most the settings.
func (c *trainCommand) startingModel() (info engine.Info, err error) {
	if c.Init == "" {
		return info, nil
	}
	err = deviceFlags{Threads: 1}.with("cpu", func(d *device.Device) error {
		net, err := engine.Load(d, c.Init)
		if err != nil {
			return err
		}
		defer net.Close()
		info = net.Info()
		return nil
	})
	switch {
	case err == nil:
		return info, nil
	case c.Model == auto && models.IsHuggingFace(c.Init):
		return models.ForeignInfo("gpt", c.Init)
	}
	// Train reads the file again, and reports whatever is wrong with it.
	return models.ForeignInfo(c.Model, c.Init)
}

// inheritedSchema is that of the starting model, if the run is to read its data in the same way.
func (c *trainCommand) inheritedSchema(start engine.Info) *data.Schema {
	if start.Schema.Kind == "" || c.ReplaceHead || c.Target != "" && !strings.EqualFold(c.Target, start.Schema.Target) {
		return nil
	}
	return &start.Schema
}

// inheritedTokenizer is the folder of the tokenizer that came with foreign weights, or "".
func (c *trainCommand) inheritedTokenizer(start engine.Info) string {
	isForeign := start.Name != "" && start.Schema.Kind == ""
	folder := filepath.Dir(runfolder.ModelPath(c.Init))
	if !isForeign || c.InputAs != "" || !data.HasTokenizer(folder) {
		return ""
	}
	return folder
}

// checkStart refuses a table whose columns would meet the weights of others.
func (c *trainCommand) checkStart(s *shell, start engine.Info, train *data.Set) error {
	saved := featuresOf(start.Schema)
	now := featuresOf(train.Schema)
	if saved != nil && now != nil && !slices.Equal(saved, now) {
		return fault.Inputf("%s was trained on the features %.300s, and the data has %.300s: give it the same columns and categories, in that order",
			c.Init, strings.Join(saved, ", "), strings.Join(now, ", "))
	}
	if start.Schema.Kind != "" && c.Test == "" {
		s.notef("if %s was trained on some of these items, the test result is too good: give new ones with --test", c.Init)
	}
	return nil
}

// featuresOf names a table's columns, with their categories.
func featuresOf(schema data.Schema) (names []string) {
	for _, c := range schema.Columns {
		switch {
		case schema.Kind != data.Table || c.As == "ignore":
		case len(c.Categories) > 0:
			names = append(names, fmt.Sprintf("%s %q", strings.ToLower(c.Name), c.Categories))
		default:
			names = append(names, strings.ToLower(c.Name))
		}
	}
	return names
}
