package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"image/png"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/readout"
	"github.com/origo/origo/models"
)

type sampleCommand struct {
	trained
	Count       int      `help:"Pictures or symbols to draw; by default 64 or 500." placeholder:"N"`
	Steps       int      `help:"Gibbs steps for each picture; by default as the model asks, most often 1000." placeholder:"N"`
	Out         string   `help:"The PNG file for pictures; by default samples.png in the run folder. Only an earlier sample is replaced." placeholder:"FILE"`
	Label       string   `help:"The class to draw, for a model such as dbn-generative; by default each in turn." placeholder:"CLASS"`
	Complete    []string `help:"An image to complete, or a folder or file of them, for a model such as pixelcnn." placeholder:"SRC" sep:"none"`
	Rows        int      `help:"How many upper rows of those images to keep; by default half." placeholder:"N"`
	Prompt      string   `help:"Text to continue." placeholder:"TEXT"`
	Temperature float64  `help:"Under 1 favours likelier symbols." default:"0.8"`
	TopK        int      `help:"Draw each symbol from so many of the likeliest; by default from all." placeholder:"K"`
	Seed        uint64   `help:"Decides the random draws." default:"1"`
}

func (c *sampleCommand) Run(s *shell) error {
	if c.Out != "" {
		if err := checkDestination("--out", c.Out, samplesOutput); err != nil {
			return err
		}
	}
	return c.withNet(s, func(net *engine.Net, _ *device.Device) error {
		path := cmp.Or(c.Out, c.beside("samples.png"))
		if _, draws := net.Signature("sample"); c.Out == "" && (draws || net.Info().Schema.Kind == data.Images) {
			if err := c.checkDefault(path); err != nil {
				return err
			}
		}
		images, err := c.imagesToComplete(s, net.Info().Schema)
		if err != nil {
			return err
		}
		samples, err := models.Sample(net, models.SampleOptions{
			Count: c.Count, Steps: c.Steps, Label: c.Label, Complete: images, Rows: c.Rows,
			Prompt: c.Prompt, Temperature: c.Temperature, TopK: c.TopK, Seed: c.Seed,
		})
		if err != nil {
			return err
		}
		if samples.Images == nil {
			s.printf("%s%s\n", c.Prompt, samples.Text)
			return nil
		}
		var file bytes.Buffer
		if err := png.Encode(&file, readout.ContactSheet(samples.Images)); err != nil {
			return err
		}
		if err := writeFile(path, slices.Insert(file.Bytes(), pngHeaderBytes, softwareChunk()...)); err != nil {
			return err
		}
		s.printf("%s\n", path)
		return nil
	})
}

func (c *sampleCommand) imagesToComplete(s *shell, schema data.Schema) (set *data.Set, err error) {
	if len(c.Complete) == 0 {
		return nil, nil
	}
	err = readFlags{}.reading(s, data.Options{}, func(opts data.Options) (err error) {
		set, _, err = data.ReadInputs(s, schema, c.Complete, opts)
		return err
	})
	return set, err
}

// checkDefault takes any PNG of the default name in a run folder as the run's own.
func (c *sampleCommand) checkDefault(path string) error {
	kind := samplesOutput
	if _, err := readSource(c.beside(sourceFile)); err == nil {
		kind.Recognises = func(head []byte) bool { return bytes.HasPrefix(head, []byte("\x89PNG")) }
	}
	return kind.Check(path, "name another file with --out")
}

// pngHeaderBytes is the length of a PNG's signature and first chunk.
const pngHeaderBytes = 33

// softwareChunk marks a PNG as a sheet of samples, which a later one may replace.
func softwareChunk() []byte {
	const kind, text = "tEXt", "Software\x00origo sample"
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
	chunk = append(chunk, kind+text...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE([]byte(kind+text)))
}
