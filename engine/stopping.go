package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

const bestPrefix = phasePrefix + "best/"

// checkMonitor refuses a measure that early stopping cannot watch.
func (h *header) checkMonitor(monitor string) error {
	var names []string
	for name := range h.measure().Outputs {
		if name != metric.Count && h.Metrics.Of(name).Better != metric.Neither {
			names = append(names, h.Metrics.Finished(name))
		}
	}
	if h.ClassWeights != nil && h.measures(metric.Loss) {
		names = append(names, metric.WeightedLoss)
	}
	if monitor != "" && !slices.Contains(names, monitor) {
		slices.Sort(names)
		return fault.Inputf("early stopping cannot watch %q: the measures with a direction are %q", monitor, names)
	}
	return nil
}

// consider keeps a copy of the model's variables if its measures are the best yet.
func (r *phaseRun) consider(epoch int, measures map[string]float64) error {
	table := r.net.header.Metrics
	name := cmp.Or(r.phase.Monitor, table.Main(slices.Collect(maps.Keys(measures))))
	if r.phase.Patience == 0 || name == "" {
		return nil
	}
	value, ok := measures[name]
	if !ok {
		return fault.Inputf("early stopping watches the %s, and the validation data has too few classes to give one", name)
	}
	// The history ends with the epoch before this one.
	if i := len(r.History) - (epoch - r.Best.Epoch); r.Best.Epoch > 0 && i >= 0 && i < len(r.History) {
		if !table.Of(name).Beats(value, r.History[i].Metrics[metric.OfValidation+name]) {
			return nil
		}
	}
	r.Best = modelfile.Best{Epoch: epoch}
	var err error
	for _, name := range r.net.variables() {
		err = cmp.Or(err, r.net.store.duplicate(name, bestPrefix+name))
	}
	return err
}

// outOfPatience reports whether the phase should end early.
func (r *phaseRun) outOfPatience() bool {
	return r.Best.Epoch > 0 && r.Step/r.perEpoch-r.Best.Epoch >= r.phase.Patience
}

// restoreBest goes back to the copy that consider kept, if there is one.
func (s *Store) restoreBest() (err error) {
	for _, name := range s.Names() {
		if original, ok := strings.CutPrefix(name, bestPrefix); ok {
			err = cmp.Or(err, s.duplicate(name, original))
		}
	}
	return err
}

func (s *Store) duplicate(from, to string) error {
	source := s.variables[from]
	contents := make([]uint8, source.Bytes())
	target, err := s.declare(to, source.Type, nil)
	if err == nil {
		err = read(contents, source)
	}
	if err == nil {
		err = write(target, contents)
	}
	return err
}
