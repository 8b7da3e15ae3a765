package runfolder

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/replace"
	"github.com/origo/origo/internal/tfevents"
)

// A pace keeps the rewriting of a file to a fortieth of the run, by waiting forty
// times as long as it took.
type pace struct{ next time.Time }

func (p *pace) run(isFinal bool, leastWait time.Duration, rewrite func() error) error {
	start := time.Now()
	if !isFinal && start.Before(p.next) {
		return nil
	}
	err := rewrite()
	p.next = time.Now().Add(max(leastWait, 40*time.Since(start)))
	return err
}

// WriteHistory rewrites metrics.jsonl, if that is due or the run is ending.
func (f *Folder) WriteHistory(history []modelfile.EpochRecord, isFinal bool) error {
	return f.historyPace.run(isFinal, 0, func() error {
		var lines bytes.Buffer
		for _, record := range history {
			if err := json.NewEncoder(&lines).Encode(record); err != nil {
				return err
			}
		}
		return replace.Atomically(f.Path(History), lines.Bytes())
	})
}

// WriteReport rewrites report.html, if that is due or the run is ending.
func (f *Folder) WriteReport(draw func() ([]byte, error), isFinal bool) error {
	return f.pagePace.run(isFinal, 3*time.Second, func() error {
		html, err := draw()
		if err != nil {
			return err
		}
		return replace.Atomically(f.Path(Report), html)
	})
}

// WriteEvents brings TensorBoard's file up to date with the history.
func (f *Folder) WriteEvents(history []modelfile.EpochRecord) error {
	var events []tfevents.Event
	for _, record := range history[f.loggedEvents:] {
		scalars := map[string]float64{}
		for name, v := range record.Metrics {
			scalars[record.Phase+"/"+name] = v
		}
		events = append(events, tfevents.Event{Step: record.Steps, Scalars: scalars})
	}
	write := tfevents.Append
	if f.loggedEvents == 0 {
		// A run that was killed has logged epochs that its checkpoint lacks.
		write = tfevents.Restore
	}
	f.loggedEvents = len(history)
	if err := write(f.Path(Events), events); err != nil {
		return fmt.Errorf("TensorBoard's events: %w", err)
	}
	return nil
}
