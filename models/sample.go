package models

import (
	"cmp"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/models/dbm"
	"github.com/origo/origo/models/dbn"
	"github.com/origo/origo/models/helmholtz"
	"github.com/origo/origo/models/rbm"
)

// SampleOptions adjust [Sample].
type SampleOptions struct {
	// Count is the number of images or of symbols; 0 means 64 images or 500 symbols.
	Count int
	// Steps is the length of each Gibbs chain; 0 means 1000.
	Steps int
	// Label names the class that a dbn-generative draws. With "" it takes each in turn.
	Label string
	// Prompt is the text to continue.
	Prompt string
	// Temperature divides the scores of symbols; 0 always takes the likeliest.
	Temperature float64
	// TopK, if set, keeps each draw of a symbol to so many of the likeliest.
	TopK int
	Seed uint64
}

const maxPictures = 1 << 16

var painters = []string{"rbm", "dbn-generative", "helmholtz", "dbm"}

// Sample draws from a trained generative model of the catalogue, or from any model of a text.
func Sample(net *engine.Net, opts SampleOptions) (s engine.Figure, err error) {
	count, steps := cmp.Or(opts.Count, 64), cmp.Or(opts.Steps, 1000)
	info := net.Info()
	switch {
	case opts.Count < 0 || opts.Steps < 0 || opts.TopK < 0 || !(opts.Temperature >= 0):
		err = fault.Inputf("the count, the steps, top-k and the temperature cannot be negative")
	case opts.Label != "" && info.Name != "dbn-generative":
		err = fault.Inputf("only a dbn-generative draws for a label, and this is %s", info.Name)
	case info.Schema.Kind == data.Text:
		s.Text, err = continueText(net, cmp.Or(opts.Count, 500), opts)
	case !slices.Contains(painters, info.Name):
		err = fault.Inputf("this %s is not a generative model: %v are, and so is any model of a text", info.Name, painters)
	case info.Schema.Kind != data.Images:
		err = fault.Inputf("%s draws pictures, and this one did not learn from images", info.Name)
	case count > maxPictures:
		err = fault.Inputf("the count is %d, and the most pictures drawn at once is %d", count, maxPictures)
	case info.Name == "rbm":
		s.Images, err = rbm.Sample(net, count, steps, opts.Seed)
	case info.Name == "dbm":
		s.Images, err = dbm.Sample(net, count, steps, opts.Seed)
	case info.Name == "helmholtz":
		s.Images, err = helmholtz.Sample(net, count, opts.Seed)
	case opts.Label != "" && !slices.Contains(info.Schema.Classes, opts.Label):
		err = fault.Inputf("there is no class %q: use one of %q", opts.Label, info.Schema.Classes)
	default:
		s.Images, err = dbn.Sample(net, classesToDraw(info.Schema.Classes, opts.Label, count), steps, opts.Seed)
	}
	return s, err
}

func classesToDraw(names []string, label string, count int) []int {
	classes := make([]int, count)
	for i := range classes {
		classes[i] = i * len(names) / count
		if label != "" {
			classes[i] = slices.Index(names, label)
		}
	}
	return classes
}
