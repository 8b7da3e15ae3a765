package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/models"
)

// A job is all that engine.Train takes besides a device.
type job struct {
	model engine.Model
	train *data.Set
	opts  engine.Options
}

// prepare reads the data and builds the model. With folds, it holds out the one given.
func (c *trainCommand) prepare(s *shell, fold int) (j job, err error) {
	forModel, forData, err := c.settings()
	if err != nil {
		return j, err
	}
	begun, err := c.begun()
	if err != nil {
		return j, err
	}
	start, err := c.startingModel()
	if err != nil {
		return j, err
	}
	if err := c.settleBySaved(s, begun, start); err != nil {
		return j, err
	}
	reading, err := c.dataOptions(forData, begun, start)
	if err != nil {
		return j, err
	}
	reading.UsualWindow = models.UsualWindow(c.Model, forModel, start)
	reading.Fold = fold
	reading.Folds = c.Folds
	j.opts = engine.Options{
		Seed: c.Seed, Dir: c.Out, Resume: c.Resume, CheckpointEvery: c.CheckpointEvery, Refit: true,
		Pretrained: c.pretrained(),
	}
	j.train, j.opts.Test, err = c.split(s, reading)
	if err != nil {
		return j, err
	}
	if err := cmp.Or(c.checkStart(s, start, j.train), c.settleByData(s, j.train)); err != nil {
		return j, err
	}
	held, ok := forData["validation"]
	if !ok {
		held = validationSize(j.train, begun)
	}
	if held > 0 {
		j.train, j.opts.Validation, err = j.train.Split(held, c.Seed)
		if err != nil {
			return j, fmt.Errorf("validation: %w", err)
		}
	}
	switch {
	case begun != nil:
		j.model, err = models.Resume(c.Model, j.train, forModel, begun)
	case c.Init != "":
		j.model, err = models.NewLike(c.Model, j.train, forModel, start)
	default:
		j.model, err = models.New(c.Model, j.train, forModel)
	}
	if err != nil {
		return j, err
	}
	j.noteSizes(s)
	j.noteClasses(s)
	j.noteImported(s)
	return j, nil
}

func (j job) noteSizes(s *shell) {
	train := j.train
	validation := j.opts.Validation
	test := j.opts.Test
	if train.Kind == data.Ratings {
		s.notef("data: %d ratings to train on, %d to validate and %d to test", countRatings(train), countRatings(validation), countRatings(test))
		return
	}
	s.notef("data: %d items to train on, %d to validate and %d to test, each %v", train.Len(), validation.Len(), test.Len(), train.Shape)
}

func countRatings(set *data.Set) (n int) {
	if set == nil {
		return 0
	}
	for range set.TargetRatings() {
		n++
	}
	return n
}

// begun is the checkpoint to resume, or nil.
func (c *trainCommand) begun() (*engine.Checkpoint, error) {
	switch {
	case !c.Resume:
		return nil, nil
	case c.Out == "":
		return nil, fault.Inputf("--resume needs the run's folder in --out")
	}
	return engine.ReadCheckpoint(c.Out)
}

// dataOptions say how to read the data for the model. A run that has begun reads it as it did.
func (c *trainCommand) dataOptions(settings map[string]int, begun *engine.Checkpoint, start engine.Info) (opts data.Options, err error) {
	description, err := describeModel(c.Model)
	kinds := description.Data
	switch {
	case err != nil:
		return opts, err
	case c.Data == "" && !slices.Contains(kinds, data.Images):
		return opts, fault.Inputf("%s learns from %s: give a file with --data", c.Model, listKinds(kinds))
	case c.As != "" && !slices.Contains(kinds, c.As):
		return opts, fault.Inputf("--as is %q, and %s takes %s", c.As, c.Model, listKinds(kinds))
	}
	opts = data.Options{
		Kinds: kinds, ImageSize: settings["image-size"], UsualImageSize: description.ImageSize, Memory: min(settings["memory"], 1<<40) << 20,
		Window: settings["window"], Horizon: settings["horizon"], Vocabulary: settings["vocabulary"], RareWords: true, Packed: true,
	}
	if c.As != "" {
		opts.Kinds = []data.Kind{c.As}
	}
	if begun != nil {
		opts.Schema = &begun.Schema
		if flag := c.contradiction(opts); flag != "" {
			return opts, fault.Inputf("cannot resume %s: it did not begin with %s", c.Out, flag)
		}
		return opts, nil
	}
	opts.Schema = c.inheritedSchema(start)
	opts.Tokenizer = c.inheritedTokenizer(start)
	if flag := c.contradiction(opts); flag != "" {
		return opts, fault.Inputf("%s was not trained with %s, and new data is read as its own was: leave that out, or give --replace-head", c.Init, flag)
	}
	return opts, nil
}

// contradiction names a flag that asks for another reading than the schema's, or returns "".
func (src source) contradiction(opts data.Options) string {
	if opts.Schema == nil {
		return ""
	}
	opts = src.options(opts)
	opts.Missing = src.missingWords()
	opts.OptionName = flagOf
	return opts.Schema.Contradiction(opts)
}

// validationSize is larger for the kinds where it decides when training stops.
func validationSize(set *data.Set, begun *engine.Checkpoint) int {
	switch set.Kind {
	case data.Table, data.Arrays, data.Series, data.Lines:
		return min(set.Len()*15/100, 20_000)
	case data.Text:
		if begun != nil {
			return set.Len() - begun.Items
		}
		// The end of a text is most like what follows it, so little of it is withheld.
		// A short one still needs some, or it would be learnt by heart.
		return max(min(set.Len()/20, 20), min(set.Len()/5, 4))
	}
	return min(set.Len()/20, 2000)
}
