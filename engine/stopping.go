package engine

import (
	"cmp"
	"context"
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

// earlyStopping keeps a copy of the model's variables whenever its validation result
// is the best yet, and ends the phase when its patience runs out.
var earlyStopping = Hook{AfterEpoch: func(_ context.Context, l *Loop) error {
	t := l.trainer
	phase := t.model.Phases[t.Phase]
	if phase.Patience == 0 {
		return nil
	}
	isBest, err := t.isBestEpoch(phase.Monitor)
	if err != nil {
		return err
	}
	if isBest {
		t.Best = modelfile.Best{Epoch: l.Epoch}
		return t.net.keepAsBest()
	}
	if isOutOfPatience(t.Best, l.Step/phase.plan(t.data.count).stepsPerEpoch, phase.Patience) {
		l.EndPhase()
	}
	return nil
}}

// isBestEpoch judges the last epoch of the history. It is false if there is nothing to watch.
func (t *trainer) isBestEpoch(monitor string) (bool, error) {
	if t.opts.Validation == nil || !t.inLastPhase() {
		return false, nil
	}
	last := len(t.History) - 1
	latest := t.History[last]
	var measured []string
	for name := range latest.Metrics {
		if measure, ok := strings.CutPrefix(name, metric.OfValidation); ok {
			measured = append(measured, measure)
		}
	}
	table := t.net.header.Metrics
	name := cmp.Or(monitor, table.Main(measured))
	if name == "" {
		return false, nil
	}
	value, ok := latest.Metrics[metric.OfValidation+name]
	if !ok {
		return false, fault.Inputf("early stopping watches the %s, and the validation data has too few classes to give one", name)
	}
	toBeat := t.Best.Metrics
	if toBeat == nil {
		best := last - (latest.Epoch - t.Best.Epoch)
		if t.Best.Epoch == 0 || best < 0 || best >= last {
			return true, nil
		}
		toBeat = t.History[best].Metrics
	}
	return table.Of(name).Beats(value, toBeat[metric.OfValidation+name]), nil
}

func isOutOfPatience(best modelfile.Best, wholeEpochs, patience int) bool {
	return best.Epoch > 0 && wholeEpochs-best.Epoch >= patience
}

func (n *Net) keepAsBest() (err error) {
	for _, name := range n.variables() {
		err = cmp.Or(err, n.store.duplicate(name, bestPrefix+name))
	}
	return err
}

// restoreBest goes back to the copy that early stopping kept, if there is one.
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
