package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/models"
)

type trainCommand struct {
	Model string `arg:"" predictor:"trainable" help:"auto for the one that suits the data, one of those that origo models lists, a TOML file that describes a network, or an .onnx file to fine-tune."`
	setupFlags
	Folds           int           `help:"Cross-validate over so many folds, and save a model of all the data." placeholder:"N"`
	Out             string        `help:"The run folder. The default is a fresh one under runs/." placeholder:"DIR"`
	Resume          bool          `help:"Continue the run in --out, given the same flags, or a finished one for more --epochs or --steps."`
	CheckpointEvery time.Duration `help:"Time between checkpoints." default:"30s"`
	Epochs          string        `help:"Length of every phase." placeholder:"N"`
	Steps           string        `help:"Length of every phase, in place of epochs." placeholder:"N"`
	Batch           string        `help:"Batch size of every phase." placeholder:"N"`
	deviceFlags
	JSON bool `help:"Print the result as JSON."`
}

// setupFlags read the data and configure the model, for train and bench --train.
type setupFlags struct {
	source
	As          data.Kind `help:"What the file holds, if it is not found: text, series, lines, pairs, ratings, table or images." placeholder:"KIND"`
	Init        string    `help:"Start from the weights in a run folder, a saved model, a PyTorch state dict (.pt, .pth or safetensors), or a folder of Hugging Face's." placeholder:"FILE"`
	ReplaceHead bool      `help:"With --init or an .onnx file, start the last layer afresh."`
	Freeze      bool      `help:"With --init or an .onnx file, keep the loaded weights as they are. For only some, use --set freeze=NAMES."`
	LR          string    `name:"lr" help:"Learning rate of the last phase." placeholder:"X"`
	Optimizer   string    `help:"Optimizer of the last phase: sgd, rprop, adagrad, adadelta, rmsprop, adam or adamw." placeholder:"NAME"`
	Set         []string  `help:"A setting that origo models lists." placeholder:"KEY=VALUE" sep:"none"`
}

// dataSettings are the --set keys that the command keeps for itself.
var dataSettings = []models.Setting{
	{Key: "validation", Default: "auto", Help: "items held out to be measured after each epoch; a twentieth up to 2000, or up to 20 of a text; or of a table, arrays, a series or lines 15% up to 20000"},
	{Key: "image-size", Default: "auto", Help: "side of the square that images are brought to"},
	{Key: "memory", Default: "2048", Help: "megabytes above which a folder of images is streamed, or a text, for which the default is 256"},
	{Key: "window", Default: "auto", Help: "length of an item: 100 symbols of a text, a season of a series, or enough for nearly all lines or pairs"},
	{Key: "horizon", Default: "1", Help: "steps of a series to forecast"},
	{Key: "vocabulary", Default: "10000", Help: "most symbols kept of lines, or of a side of pairs; or of byte-pair encoding, for which the default is 2000"},
}

// settings gathers the flags that change the recipe. It gives the model's and the data's apart.
func (c *trainCommand) settings() (map[string]string, map[string]int, error) {
	forModel := c.importedSettings()
	forData := map[string]int{}
	for key, value := range map[string]string{"epochs": c.Epochs, "steps": c.Steps, "batch": c.Batch, "lr": c.LR, "optimizer": c.Optimizer} {
		if value != "" {
			forModel[key] = value
		}
	}
	for _, setting := range c.Set {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, nil, fault.Inputf("--set takes KEY=VALUE, not %q", setting)
		}
		forModel[key] = value
	}
	for _, setting := range dataSettings {
		if text, ok := forModel[setting.Key]; ok {
			n, err := strconv.Atoi(text)
			if err != nil || n < 0 {
				return nil, nil, fault.Inputf("%s is %q, and must be a whole number", setting.Key, text)
			}
			forData[setting.Key] = n
			delete(forModel, setting.Key)
		}
	}
	return forModel, forData, nil
}

func (c *trainCommand) Run(s *shell) error { return c.asRank(s, c.run) }

func (c *trainCommand) run(s *shell) error {
	if err := c.checkOut(); err != nil {
		return err
	}
	if c.Folds != 0 {
		return c.crossValidate(s)
	}
	j, err := c.prepare(s, 0)
	if err != nil {
		return err
	}
	return c.withChosen(s, func(d *device.Device) error {
		start := time.Now()
		net, err := c.fit(s, d, &j)
		if err != nil {
			return err
		}
		defer net.Close()
		if !c.leads() {
			return nil
		}
		return report(s, net, d, j.opts.Test, start, c.JSON, j.opts.Dir)
	})
}

// fit fills the run folder. Only here is a signal caught, since only here is there anything to save.
func (c *trainCommand) fit(s *shell, d *device.Device, j *job) (net *engine.Net, err error) {
	opts := &j.opts
	if opts.Dir == "" && c.leads() {
		opts.Dir, err = c.freshFolder()
		if err != nil {
			return nil, err
		}
		// Each goes only if it is empty, as after a model that was refused.
		defer func() {
			_ = os.Remove(opts.Dir)
			_ = os.Remove(filepath.Dir(opts.Dir))
		}()
	}
	ctx, stop := untilSignal(s)
	defer stop()

	display := newDisplay(s)
	display.table = j.model.Metrics
	opts.Progress = display.update
	net, err = engine.Train(ctx, d, j.model, j.train, *opts)
	display.clear()
	if errors.Is(err, context.Canceled) {
		s.notef("to continue, repeat the command with --resume --out %s", opts.Dir)
	}
	if err != nil || !c.leads() {
		return net, err
	}
	if err := c.save(s, opts.Dir, opts.Test); err != nil {
		net.Close()
		return nil, err
	}
	s.notef("saved in %s; see %s", opts.Dir, filepath.Join(opts.Dir, "report.html"))
	return net, nil
}

// freshFolder makes the first free one, so that runs started together do not collide.
func (c *trainCommand) freshFolder() (string, error) {
	name := strings.TrimSuffix(filepath.Base(c.Model), filepath.Ext(c.Model))
	for n := 1; ; n++ {
		dir := filepath.Join("runs", fmt.Sprintf("%s-%d", name, n))
		if err := os.MkdirAll("runs", 0o777); err != nil {
			return "", fault.Inputf("making a run folder, which --out can put elsewhere: %w", err)
		}
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
