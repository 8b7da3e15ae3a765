package modelfile

// Run is what a checkpoint holds besides the model.
type Run struct {
	// Recipe is what a resumed run must share with this one, under the words that a refusal uses.
	Recipe  map[string]string `json:"recipe"`
	Phase   int               `json:"phase"`
	Round   int               `json:"round,omitzero"` // how often the run has gone back to a phase
	Step    int               `json:"step"`           // of the phase
	Best    Best              `json:"best,omitzero"`
	Initial Initial           `json:"outset,omitzero"`
	// Ended says that a hook has ended the phase before its last step.
	Ended bool `json:"ended,omitzero"`
	// Recalibrate says that the phase will end by measuring its running statistics afresh.
	Recalibrate bool          `json:"recalibrate,omitzero"`
	History     []EpochRecord `json:"history"`
}

// Unrecorded is a recipe's value for what its checkpoint cannot tell. It matches any other.
const Unrecorded = "(unrecorded)"

// Best is the epoch, from 1, that has done best on validation data so far.
type Best struct {
	Epoch int `json:"epoch"`
	// Metrics is set if the history has lost them: the run had ended within that epoch, and then went on.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}

// Initial is the size of a phase's loss and of its largest weight, before any update. Each
// counts as at least 1, since either may start from almost nothing. Both are 0 if it reports no loss.
type Initial struct {
	Loss   float64 `json:"loss"`
	Weight float64 `json:"weight"`
}

// EpochRecord is a line of metrics.jsonl.
type EpochRecord struct {
	Phase   string             `json:"phase"`
	Epoch   int                `json:"epoch"`
	Steps   int                `json:"steps"` // of the whole run
	Metrics map[string]float64 `json:"metrics"`
}
