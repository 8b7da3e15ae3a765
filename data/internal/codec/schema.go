package codec

import (
	"slices"

	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Schema is all that was inferred from the training data. A model saves it as JSON.
type Schema struct {
	Kind Kind `json:"kind"`
	// Codec names the reader of the training data, where that is not its kind's own.
	Codec string `json:"codec,omitempty"`
	// Shape is the shape of one input item.
	Shape []int `json:"shape"`
	// Named lists the fields of a set that a program made with names of its own, with the inputs first.
	Named []Field `json:"fields,omitempty"`
	// Classes names each class number, or spells each symbol of a text or of the
	// targets of pairs.
	Classes []string `json:"classes,omitempty"`
	// Target names a table's target column, or an array of numeric targets.
	// The targets are numbers if there are no Classes.
	Target string `json:"target,omitempty"`
	// TargetScales shift and scale numeric targets that float32 could not hold in
	// their own units. Most targets need none.
	TargetScales TargetScales `json:"target_scales,omitempty"`
	// Columns are a table's other columns, in the order of their features. Those
	// of a series start with its target.
	Columns []Column `json:"columns,omitempty"`
	// Scales standardise arrays: there is one for each index along the last
	// axis, or one for all. With none, values stay as they are.
	Scales []Scale `json:"scales,omitempty"`
	// Pixels says how image files are decoded.
	Pixels Pixels `json:"pixels,omitzero"`
	// ExactClasses says that the classes of images or arrays keep all of their labels.
	// Without it, a label also matches with its invalid bytes replaced, or rounded to a float64.
	ExactClasses bool `json:"exact_classes,omitempty"`

	// Symbols spells each number in the inputs of lines and pairs. Symbol 0 stands
	// for any that is unknown.
	Symbols []string `json:"symbols,omitempty"`
	// Rare is how many of the last Symbols are rare words, which are too seldom in
	// the training rows for an embedding to learn.
	Rare int `json:"rare,omitempty"`
	// Levels is the scale of ratings, in rising order. Symbols then names the items rated.
	Levels []float32 `json:"levels,omitempty"`
	// Input names the column that holds the text of lines or pairs, or the names of image files.
	Input string `json:"input,omitempty"`
	// InputAs says how that text is tokenized, and TargetAs says so for the
	// targets of pairs: into "words", "tokens" or "characters". For a plain text it is "bpe",
	// or "" for code points.
	InputAs  string `json:"input_as,omitempty"`
	TargetAs string `json:"target_as,omitempty"`
	// Merges are those of byte-pair encoding in order of rank, each two symbols with a space
	// between them. They and Classes spell bytes as GPT-2's merges.txt and vocab.json do.
	Merges []string `json:"merges,omitempty"`
	// TargetLength is the second axis of the targets of a series or of pairs.
	TargetLength int `json:"target_length,omitempty"`
	// Step is the time between the rows of a series, in seconds if the times are
	// dates, or 0 if the rows were taken as they came.
	Step float64 `json:"step,omitempty"`
	// Timeline is how the rows of a series tell their time, and Groups are the
	// columns that tell several series in one file apart.
	Timeline Timeline `json:"timeline,omitzero"`
	Groups   []string `json:"groups,omitempty"`

	// Dialect is how the training file was written.
	Dialect sniff.Dialect `json:"dialect,omitzero"`
	// SplitsEqualItems lets equal items fall on both sides of a split.
	SplitsEqualItems bool `json:"splits_equal_items,omitempty"`
}

// Clone copies the lists, so that each set may change its own.
func (s Schema) Clone() Schema {
	s.Shape = slices.Clone(s.Shape)
	s.Named = CloneFields(s.Named)
	s.Merges = slices.Clone(s.Merges)
	s.Classes = slices.Clone(s.Classes)
	s.TargetScales = slices.Clone(s.TargetScales)
	s.Scales = slices.Clone(s.Scales)
	s.Symbols = slices.Clone(s.Symbols)
	s.Levels = slices.Clone(s.Levels)
	s.Groups = slices.Clone(s.Groups)
	s.Timeline = s.Timeline.Clone()
	s.Columns = slices.Clone(s.Columns)
	for i := range s.Columns {
		s.Columns[i] = s.Columns[i].clone()
	}
	return s
}

// Check does the checks that are the same for every kind.
func (s Schema) Check() error {
	if i := slices.IndexFunc(s.Columns, Column.isDamaged); i >= 0 {
		return fault.Inputf("the model's record of column %q is damaged", s.Columns[i].Name)
	}
	if s.Dialect.IsDamaged() || slices.ContainsFunc(s.TargetScales, Scale.IsDamaged) {
		return fault.Inputf("the model's record of its training file is damaged")
	}
	if len(s.Named) > 0 {
		if err := CheckFields(s.Named); err != nil {
			return fault.Inputf("the model's record of its fields is damaged: %w", err)
		}
	}
	return s.CheckShape(len(s.Shape) == 0 || slices.Min(s.Shape) > 0)
}

// CheckShape is the error for a shape that does not fit the rest of the schema.
func (s Schema) CheckShape(fits bool) error {
	if !fits {
		return fault.Inputf("files cannot be read as %s of shape %v", s.Kind, s.Shape)
	}
	return nil
}
