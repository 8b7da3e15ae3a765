package engine

import (
	"time"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/runfolder"
)

// Options adjust [Train]. The zero value trains in memory, silently.
type Options struct {
	// Seed decides the initial weights, the order of the data and every random draw.
	Seed uint64
	// Validation is measured after each epoch of the last phase.
	Validation *data.Set
	// Refit lets a model learn from Validation too, once it has made its choices by
	// it. The trained net's measures on those items then mean nothing.
	Refit bool
	// Test is shown in the final report, and has no effect on training.
	Test *data.Set
	// Pretrained, if set, gives the weights to start from.
	Pretrained Pretrained
	// Dir, if set, is the run folder. It gets checkpoint.safetensors,
	// metrics.jsonl, report.html and TensorBoard's events as training goes, and
	// model.safetensors at the end.
	Dir string
	// CheckpointEvery bounds the work that a crash can lose; 0 means 30 seconds.
	CheckpointEvery time.Duration
	// Resume continues the run in Dir, with the result that it would have had
	// unbroken. Without it, a folder that holds a run is refused. If the run has
	// finished, its last phase may be given more Epochs, Steps or Patience. With a constant rate,
	// that gives the result of a run that was so long from the start. The earlier model file
	// stays until the longer run ends, and with patience its weights are the ones to beat.
	Resume bool
	// Progress is called after each step has been started.
	Progress func(Progress)
	// Hooks are called in order, after early stopping, the log, TensorBoard's events, the report and Progress.
	Hooks []Hook
}

// CheckDir refuses a run folder as [Train] would: one that holds a run which is not to be
// resumed, or another program's file under a name that a run writes. It changes nothing,
// so a program can ask before it reads its data.
func (o Options) CheckDir() error {
	if o.Dir == "" {
		return nil
	}
	return runfolder.Dir(o.Dir).Check(o.Resume)
}
