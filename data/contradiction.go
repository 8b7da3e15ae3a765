package data

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/data/internal/text"
)

// Contradiction names an option that could not have led to the schema, or returns "".
// [Load] passes over such an option when it is given the schema.
func (s Schema) Contradiction(opts Options) string {
	n := notice.Notifier{OptionName: opts.OptionName}
	targetAs := codec.AsNumber
	switch {
	case s.Kind == Pairs:
		targetAs = s.TargetAs
	case len(s.Classes) > 0:
		targetAs = codec.AsClasses
	}
	length := 0
	if len(s.Shape) > 0 {
		length = s.Shape[0]
	}
	vocabulary := len(s.Symbols) - 1
	if s.Kind == Text {
		vocabulary = len(s.Classes)
	}
	// The window of a series is as asked, and any other shrinks to fit the data.
	isWindowKept := opts.Window == length || s.Kind != Series && opts.Window > length
	switch {
	case len(opts.Kinds) == 1 && opts.Kinds[0] != s.Kind:
		return n.OptionSet("Kinds", string(opts.Kinds[0]))
	case opts.Target != "" && !namesColumn(opts.Target, s.Target):
		return n.OptionSet("Target", opts.Target)
	case opts.TargetAs != "" && opts.TargetAs != targetAs:
		return n.OptionSet("TargetAs", opts.TargetAs)
	case opts.Input != "" && !namesColumn(opts.Input, s.Input):
		return n.OptionSet("Input", opts.Input)
	case opts.InputAs != "" && opts.InputAs != cmp.Or(s.InputAs, "characters"):
		return n.OptionSet("InputAs", opts.InputAs)
	case opts.Tokenizer != "" && !text.UsesTokenizer(codec.Schema(s), opts.Tokenizer):
		return n.OptionSet("Tokenizer", opts.Tokenizer)
	case opts.Group != "" && !slices.ContainsFunc(s.Groups, func(name string) bool { return namesColumn(opts.Group, name) }):
		return n.OptionSet("Group", opts.Group)
	case opts.Missing != nil && slices.Contains([]Kind{Table, Series, Lines, Ratings}, s.Kind) && !sameWords(opts.Missing, s.Dialect.Missing):
		return n.OptionSet("Missing", strings.Join(opts.Missing, ","))
	case opts.Horizon != 0 && opts.Horizon != s.TargetLength:
		return n.OptionSet("Horizon", strconv.Itoa(opts.Horizon))
	case opts.Window != 0 && !isWindowKept && !slices.Contains([]Kind{Images, Table, Arrays, Ratings}, s.Kind):
		return n.OptionSet("Window", strconv.Itoa(opts.Window))
	case opts.ImageSize != 0 && s.Kind == Images && opts.ImageSize != length:
		return n.OptionSet("ImageSize", strconv.Itoa(opts.ImageSize))
	case opts.Vocabulary != 0 && opts.Vocabulary < vocabulary:
		return n.OptionSet("Vocabulary", strconv.Itoa(opts.Vocabulary))
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Columns)) {
		// A column that is asked for is still left out if it holds nothing.
		differs := func(c Column) bool {
			return namesColumn(name, c.Name) && c.As != opts.Columns[name] && c.As != codec.AsIgnored
		}
		if slices.ContainsFunc(s.Columns, differs) {
			return n.ColumnAs(name, opts.Columns[name])
		}
	}
	return ""
}

func namesColumn(asked, name string) bool {
	_, err := sniff.NewHeader([]string{name}).Named(asked)
	return err == nil
}

func sameWords(asked []string, saved cells.MissingWords) bool {
	return saved != nil && !slices.ContainsFunc(asked, func(word string) bool { return !saved.Has(strings.TrimSpace(word)) })
}
