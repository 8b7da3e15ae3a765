package main

import (
	"bytes"

	"github.com/origo/origo/device"
)

type exportCommand struct {
	Path string `arg:"" name:"run" help:"A run folder, or a model.safetensors."`
	ONNX string `name:"onnx" required:"" help:"The ONNX file to write. Only an earlier export, or an empty file, is replaced." placeholder:"FILE"`
}

func (c *exportCommand) Run(s *shell) error {
	if err := checkDestination("--onnx", c.ONNX, onnxOutput); err != nil {
		return err
	}
	return deviceFlags{}.with("cpu", func(d *device.Device) error {
		net, err := loadTrained(d, c.Path)
		if err != nil {
			return err
		}
		defer net.Close()
		var contents bytes.Buffer
		if err := net.ExportONNX(&contents); err != nil {
			return err
		}
		if err := writeFile(c.ONNX, contents.Bytes()); err != nil {
			return err
		}
		s.notef("wrote %s", c.ONNX)
		return nil
	})
}
