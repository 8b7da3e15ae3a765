package engine

import (
	"os"
	"slices"
	"time"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/runfolder"
)

// checkpoint saves every variable, with the run's position. With nowhere to save,
// it still checks that the model is finite.
func (t *trainer) checkpoint() (err error) {
	if t.folder == nil {
		_, err = t.net.store.snapshot(t.net.variables())
	} else {
		h := t.net.header
		h.Run = &t.Run
		err = t.net.store.save(t.folder.Path(runfolder.Checkpoint), h, slices.DeleteFunc(t.net.store.Names(), isAccumulator))
	}
	t.nextCheckpoint = time.Now().Add(t.opts.CheckpointEvery)
	return err
}

// A Checkpoint tells how a run began. To resume the run whatever today's defaults
// are, read the data with its Schema, and build the model from its Settings and phases.
type Checkpoint struct {
	Info
	// Items is the size of the training set.
	Items int
	// Phase is the index of the one that the run has reached.
	Phase  int
	recipe recipe
}

// ReadCheckpoint reads that of a run folder. It returns nil if there is none.
func ReadCheckpoint(dir string) (*Checkpoint, error) {
	run := runfolder.Dir(dir)
	if !run.Has(runfolder.Checkpoint) {
		return nil, nil
	}
	h, _, err := readCheckpoint(run.Path(runfolder.Checkpoint), os.ReadFile)
	if err != nil {
		return nil, err
	}
	return &Checkpoint{h.info(), recipe(h.Run.Recipe).items(), h.Run.Phase, h.Run.Recipe}, nil
}

// RestorePhases gives each phase that the run had its length, batch, order, patience and
// optimizer. Rules and schedules are functions, which a checkpoint cannot hold.
func (c *Checkpoint) RestorePhases(phases []Phase) {
	for i := range phases {
		if phases[i].Name == c.recipe[phaseKey(i)] {
			c.recipe.restore(&phases[i])
		}
	}
}

func readCheckpoint(path string, readFile func(string) ([]byte, error)) (header, modelfile.Tensors, error) {
	h, tensors, err := readSaved(path, readFile)
	if err == nil && (h.Run == nil || h.Run.Phase < 0 || h.Run.Step < 0) {
		err = fault.Inputf("%s is not a checkpoint", path)
	}
	return h, tensors, err
}
