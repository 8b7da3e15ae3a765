package main

import (
	"strconv"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models"
)

// startsFromONNX reports whether --replace-head and --freeze are about the weights of an ONNX file.
func (c *trainCommand) startsFromONNX() bool { return models.IsImported(c.Model) && c.Init == "" }

func (c *trainCommand) pretrained() engine.Pretrained {
	if c.startsFromONNX() {
		return engine.Pretrained{}
	}
	return engine.Pretrained{Path: c.Init, ReplaceHead: c.ReplaceHead, Freeze: c.Freeze}
}

// importedSettings are those that the flags stand for with an ONNX file, and none with another model.
func (c *trainCommand) importedSettings() map[string]string {
	settings := map[string]string{}
	if !models.IsImported(c.Model) {
		return settings
	}
	// A run that starts from another takes over its head, and not its freezing.
	settings["freeze-body"] = strconv.FormatBool(c.Freeze && c.Init == "")
	if c.ReplaceHead {
		settings["replace-head"] = "true"
	}
	return settings
}

// noteImported says what was assumed of an ONNX file, which tells neither where its head is nor how it was fed.
func (j job) noteImported(s *shell) {
	settings := j.model.Settings
	if !models.IsImported(j.model.Name) {
		return
	}
	if settings["replace-head"] == "true" {
		s.notef("head: new, on features=%q", settings["features"])
	} else {
		s.notef("head: kept, with output=%q", settings["output"])
	}
	if len(j.train.Shape) == 3 {
		s.notef("pixels: scale=%s mean=%s std=%s; --set them as the model was trained", settings["scale"], settings["mean"], settings["std"])
	}
}
