package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/models"
	"github.com/origo/origo/onnx"
)

type deviceFlags struct {
	Device    string `help:"auto, cpu, cuda, cuda:N, or cuda:N,cuda:M for a model with two lanes." placeholder:"NAME"`
	Threads   int    `help:"CPU threads; by default one a core, within a container's quota." placeholder:"N"`
	Precision string `help:"Arithmetic of matrix products: fp32, tf32 (the default on a GPU that has it) or bf16." placeholder:"NAME"`

	team *device.Team
}

// with opens a device for the length of a call.
func (f deviceFlags) with(name string, use func(*device.Device) error) error {
	d, err := device.Open(name, device.Options{Threads: f.Threads, Precision: f.Precision, Team: f.team})
	if err != nil {
		return err
	}
	err = use(d)
	if err != nil && f.team != nil && !errors.Is(err, context.Canceled) {
		return err // closing could wait for the other ranks, which end only once this one has
	}
	return errors.Join(err, d.Close())
}

// withChosen opens the device that the flags choose, and reports on it.
func (f deviceFlags) withChosen(s *shell, use func(*device.Device) error) error {
	return f.with(cmp.Or(f.Device, "auto"), func(d *device.Device) error {
		status := d.Status()
		s.notef("device: %s (%s, %s)", status.Name, status.Description, status.Precision)
		if f.team != nil {
			s.notef("ranks: %d, which share each batch", f.team.Size())
		}
		if status.Fallback != "" {
			s.notef("no GPU: %s", status.Fallback)
		}
		err := use(d)
		for _, warning := range d.Status().Warnings {
			s.notef("warning: %s", warning)
		}
		return err
	})
}

// withEach opens in turn the device that the flags name, or else every one
// present. There, a tuned kernel that had to be replaced is an error.
func (f deviceFlags) withEach(s *shell, use func(*device.Device) error) error {
	names := []string{f.Device}
	if f.Device == "" && f.team != nil {
		names[0] = "auto"
	} else if f.Device == "" {
		gpus, err := device.GPUs()
		if err != nil {
			s.notef("no GPU: %v", err)
		}
		names = append([]string{"cpu"}, gpus...)
	}
	var failures error
	for _, name := range names {
		own := f
		if name == "cpu" && len(names) > 1 {
			own.Precision = ""
		}
		failures = errors.Join(failures, own.with(name, func(d *device.Device) error {
			err := use(d)
			for _, warning := range d.Status().Warnings {
				err = errors.Join(err, errors.New(warning))
			}
			return err
		}))
	}
	return failures
}

// trained names a saved model, and the device to run it on.
type trained struct {
	Path string `arg:"" name:"run" help:"A run folder, a model.safetensors, or the folder of Hugging Face's GPT-2. For serve and predict --raw, also an .onnx file."`
	deviceFlags
}

// beside is the path of a file in the model's folder.
func (t trained) beside(name string) string {
	if !isFolder(t.Path) {
		return filepath.Join(filepath.Dir(t.Path), name)
	}
	return filepath.Join(t.Path, name)
}

func isONNX(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".onnx") && !isFolder(path)
}

// loadTrained opens a model that origo saved, and so knows the data of.
func loadTrained(d *device.Device, path string) (*engine.Net, error) {
	if isONNX(path) {
		return nil, fault.Inputf("%s: an ONNX model does not say how to read its data, so give it arrays: origo predict MODEL IN.npz --raw OUT.npz", path)
	}
	net, err := engine.Load(d, path)
	if err != nil && models.IsHuggingFace(path) {
		return models.LoadHuggingFace(d, path)
	}
	return net, err
}

// loadAny also opens an ONNX file.
func loadAny(d *device.Device, path string) (*engine.Net, error) {
	if isONNX(path) {
		return onnx.Load(d, path)
	}
	return loadTrained(d, path)
}

func (t trained) withNet(s *shell, use func(*engine.Net, *device.Device) error) error {
	return t.withLoaded(s, loadTrained, use)
}

func (t trained) withLoaded(s *shell, load func(*device.Device, string) (*engine.Net, error), use func(*engine.Net, *device.Device) error) error {
	return t.withChosen(s, func(d *device.Device) error {
		net, err := load(d, t.Path)
		if err != nil {
			return err
		}
		defer net.Close()
		return use(net, d)
	})
}
