package models

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/dbm"
	"github.com/origo/origo/models/dbn"
	"github.com/origo/origo/models/helmholtz"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/rbm"
)

// SampleOptions adjust [Sample].
type SampleOptions struct {
	// Count is the number of images or of symbols; 0 means 64 images or 500 symbols.
	Count int
	// Steps is the length of each Gibbs chain, or of whatever else a model draws by steps; 0 means its own.
	Steps int
	// Label names the class to draw, for a model that takes one. With "" it takes each in turn.
	Label string
	// Complete holds images to complete, for a model that can. The first Count are
	// taken, and if there are fewer each is completed several times.
	Complete *data.Set
	// Rows is how many of their upper rows are kept; 0 means half.
	Rows int
	// Prompt is the text to continue.
	Prompt string
	// Temperature divides the scores of symbols; 0 always takes the likeliest.
	Temperature float64
	// TopK, if set, keeps each draw of a symbol to so many of the likeliest.
	TopK int
	Seed uint64
}

const maxPictures = 1 << 16

// Sample draws pictures from any net with a function "sample", and text from any
// with a function "step" or that learnt from a text.
func Sample(net *engine.Net, opts SampleOptions) (engine.Figure, error) {
	var text strings.Builder
	images, err := Stream(context.Background(), &text, net, opts)
	return engine.Figure{Images: images, Text: text.String()}, err
}

// Stream is [Sample] that stops when ctx ends. It returns pictures, or else writes text as it is drawn.
func Stream(ctx context.Context, text io.Writer, net *engine.Net, opts SampleOptions) (images *tensor.Dense, err error) {
	if min(opts.Count, opts.Steps, opts.Rows, opts.TopK) < 0 || !(opts.Temperature >= 0) {
		return nil, engine.Inputf("the count, the steps, the rows, top-k and the temperature cannot be negative")
	}
	if err := migrateSample(net); err != nil {
		return nil, err
	}
	info := net.Info()
	signature, drawsPictures := net.Signature("sample")
	_, hasStep := net.Signature("step")
	_, takesLabels := signature.Inputs["labels"]
	_, takesImages := signature.Inputs["images"]
	switch {
	case opts.Label != "" && !takesLabels:
		err = engine.Inputf("this %s does not draw for a label, as a dbn-generative does", info.Name)
	case opts.Complete != nil && !takesImages:
		err = engine.Inputf("this %s does not complete images, as a pixelcnn does", info.Name)
	case opts.Rows > 0 && opts.Complete == nil:
		err = engine.Inputf("there are no images to keep %d rows of: give some to complete", opts.Rows)
	case info.Schema.Kind == data.Text || hasStep && !drawsPictures:
		err = continueText(ctx, text, net, cmp.Or(opts.Count, 500), opts)
	case drawsPictures:
		images, err = drawPictures(ctx, net, signature, cmp.Or(opts.Count, 64), opts)
	default:
		err = engine.Inputf(`this %s is not a generative model: it has no function "sample" or "step"`, info.Name)
	}
	return images, err
}

// migrateSample serves the files that were saved before models had functions.
func migrateSample(net *engine.Net) error {
	define := map[string]func(*engine.Net) error{
		"rbm": rbm.DefineSample, "dbm": dbm.DefineSample, "helmholtz": helmholtz.DefineSample, "dbn-generative": dbn.DefineSample,
	}[net.Info().Name]
	if define == nil {
		return nil
	}
	return define(net)
}

func drawPictures(ctx context.Context, net *engine.Net, signature engine.Signature, count int, opts SampleOptions) (*tensor.Dense, error) {
	info := net.Info()
	if count > maxPictures {
		return nil, engine.Inputf("the count is %d, and the most pictures drawn at once is %d", count, maxPictures)
	}
	inputs := data.Fields{}
	if _, ok := signature.Inputs["labels"]; ok {
		classes, err := classesToDraw(info.Schema.Classes, opts.Label, count)
		if err != nil {
			return nil, err
		}
		maps.Copy(inputs, host.Labels(classes))
	}
	if opts.Complete != nil {
		upper, err := imagesToComplete(opts.Complete, opts.Rows, count)
		if err != nil {
			return nil, err
		}
		maps.Copy(inputs, upper)
	}
	images, err := host.SampleContext(ctx, net, inputs, count, opts.Steps, opts.Seed)
	if err != nil {
		return nil, err
	}
	shape := images.Shape()
	if images.Dtype() != tensor.Float32 || len(shape) != 4 || shape[3] != 1 && shape[3] != 3 {
		return nil, engine.Inputf(`this %s does not draw grey or colour images, but %v %v: call its function "sample" from Go`, info.Name, images.Dtype(), shape[min(1, len(shape)):])
	}
	return images, nil
}

func classesToDraw(names []string, label string, count int) ([]int, error) {
	if label != "" && !slices.Contains(names, label) {
		return nil, engine.Inputf("there is no class %q: use one of %q", label, names)
	}
	classes := make([]int, count)
	for i := range classes {
		classes[i] = i * len(names) / count
		if label != "" {
			classes[i] = slices.Index(names, label)
		}
	}
	return classes, nil
}

func imagesToComplete(set *data.Set, rows, count int) (data.Fields, error) {
	if set.Len() == 0 {
		return nil, engine.Inputf("there are no images to complete")
	}
	items := make([]int32, count)
	for i := range items {
		items[i] = int32(i * min(set.Len(), count) / count)
	}
	images, err := set.Items(context.Background(), items)
	if err != nil {
		return nil, err
	}
	return host.UpperRows(images, cmp.Or(rows, images.Shape()[min(1, images.Dims()-1)]/2))
}
