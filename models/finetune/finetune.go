// Package finetune trains an imported ONNX model further, with its own head or a new one.
// The trained net holds all that it needs, so it is saved and exported as any other.
package finetune

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/kit/vision"
	"github.com/origo/origo/onnx"
)

// Config says how an imported model meets the data. Start from [Default].
type Config struct {
	ReplaceHead bool   `set:"replace-head" help:"put a new last layer on the features, as --replace-head does"`
	FreezeBody  bool   `set:"freeze-body" help:"keep all that the file holds as it is, as --freeze does"`
	Features    string `set:"features" help:"the value that a new head reads; by default the input of the old head, or else as output"`
	Pool        string `set:"pool" help:"makes a row of features: mean of [C,H,W], first of [T,D], flatten, or auto for the first that fits"`
	Output      string `set:"output" help:"the value that is trained if the head is kept; by default the first output, ahead of any softmax"`

	// The model gets (Scale·pixel − Mean) / Std, where a pixel is from 0 to 1.
	Scale  float64   `set:"scale" help:"what the model takes white to be, before mean and std: most often 1 or 255"`
	Mean   []float64 `set:"mean" help:"subtracted from each channel, or from all; by default ImageNet's, if the model takes colour"`
	Std    []float64 `set:"std" help:"divides each channel, or all; likewise"`
	BGR    bool      `set:"bgr" help:"the model takes blue first, and mean and std are in that order"`
	Shift  int       `set:"shift" help:"most pixels that a training image is moved by"`
	Mirror bool      `set:"mirror" help:"flip half of the training images; by default if they are in colour"`
}

// Default is a configuration that keeps the head.
func Default(set *data.Set, body *onnx.Model) Config {
	h := findHead(body)
	c := Config{
		Features: h.features, Pool: "auto", Output: h.scores,
		Scale: 1, Mean: []float64{0}, Std: []float64{1}, Mirror: vision.Photos(set),
	}
	if set.Kind != data.Images {
		return c
	}
	// Origo's own exports have their normalisation inside.
	if imageInput(body).channels == 3 && body.Metadata("schema") == "" {
		c.Mean = []float64{0.485, 0.456, 0.406}
		c.Std = []float64{0.229, 0.224, 0.225}
	}
	return c
}

// New is body as a net that predicts the targets of set. Its parameters have the names of the file's
// initializers. A new head is the dense layer "head", with "new_" before that if the file has the name.
//
// A set's only input goes to the model's only input, and named fields to the inputs of their names.
// Images are brought to the input's size, channels and layout. A table or arrays are encoded and
// scaled by the new data, and not as the file's were.
func New(set *data.Set, body *onnx.Model, c Config) engine.Model {
	n := net{Config: c, set: set, body: body, headName: unusedName(body, "head")}
	n.old = findHead(body)
	return engine.Model{Name: "finetune", Predict: n.predict, Phases: []engine.Phase{vision.KeepBest(set, n.phase())}}
}

type net struct {
	Config
	set      *data.Set
	body     *onnx.Model
	old      head
	headName string
}

func (n net) predict(inputs engine.Value) engine.Value {
	g := inputs.Graph()
	switch {
	case n.ReplaceHead && n.Output != n.old.scores:
		return g.Errorf("output is for a head that is kept: name what a new one reads with features")
	case !n.ReplaceHead && n.Features != n.old.features:
		return g.Errorf("features is for a new head: replace the head too")
	case n.ReplaceHead:
		features := n.body.Apply(g, n.feed(inputs), n.Features)[n.Features]
		// From zero, the head's first gradients cannot disturb the body.
		return recipe.Head(pool(features, n.Pool).Named("features"), n.headName, n.set, layers.WeightInit(nil))
	}
	y := n.body.Apply(g, n.feed(inputs), n.Output)[n.Output]
	return n.fitTargets(y.Reshape(y.Dim(0), -1))
}

// fitTargets refuses the rows of a kept head if they cannot mean what the targets do.
func (n net) fitTargets(rows engine.Value) engine.Value {
	g := rows.Graph()
	target, hasTarget := n.set.TargetField()
	wanted := max(len(n.set.Classes), target.Len())
	var classes []string
	isNamed := json.Unmarshal([]byte(n.body.Metadata("classes")), &classes) == nil && len(classes) > 0
	switch {
	case !hasTarget:
		return g.Errorf("fine-tuning needs data with one target (for a table, name its column with --target)")
	case rows.Dim(1) != wanted:
		return g.Errorf("%q has %d numbers for an item, and the data needs %d: replace the head (--replace-head)", n.Output, rows.Dim(1), wanted)
	case isNamed && !slices.Equal(classes, n.set.Classes):
		return g.Errorf("the model has the classes %.20q, and the data %.20q: replace the head (--replace-head)", classes, n.set.Classes)
	}
	return rows
}

// pool makes a row of each item's features.
func pool(x engine.Value, how string) engine.Value {
	rank := len(x.Shape())
	isAuto := how == "auto"
	switch {
	case rank == 4 && (how == "mean" || isAuto):
		return x.Mean(2, 3)
	case rank == 3 && (how == "first" || isAuto):
		return x.Slice(1, 0, 1).Reshape(x.Dim(0), -1)
	case how == "flatten" || isAuto:
		return x.Reshape(x.Dim(0), -1)
	}
	return x.Graph().Errorf("pool is %q, which does not fit the features %v: use mean for 4 axes, first for 3, flatten or auto", how, x)
}

const batch = 32

// headRate is the least rate of a new head, which has everything to learn.
const headRate = 1e-3

func (n net) phase() engine.Phase {
	// The usual rates fall about as the root of the size: 1e-4 for a ResNet-18, and 3e-5 for BERT.
	parameters := float64(max(1, n.body.Parameters()))
	rate := min(1e-4*math.Sqrt(1e7/parameters), 1e-2)
	optimizer := engine.Optimizer{Method: "adamw", Rate: rate, WeightDecay: 0.01, RateSchedule: recipe.WarmCosine}
	switch {
	case n.FreezeBody && n.ReplaceHead:
		optimizer.Rate = max(rate, headRate)
		optimizer.Groups = []engine.Group{{Params: []string{"!" + n.headName}, Frozen: true}}
	case n.FreezeBody:
		optimizer.Groups = []engine.Group{{Params: []string{"*"}, Frozen: true}}
	case n.ReplaceHead && rate < headRate:
		optimizer.Groups = []engine.Group{{Params: []string{n.headName}, RateFactor: headRate / rate}}
	}
	return engine.Phase{Name: "train", Batch: batch, Epochs: recipe.Epochs(n.set, batch, 10, 200), Optimizer: optimizer}
}
