package data

import (
	"cmp"
	"maps"
	"slices"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/images"
	"github.com/origo/origo/data/internal/notice"
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/data/internal/text"
	"github.com/origo/origo/internal/fault"
)

// Options steer the readers. The zero value works.
type Options struct {
	// Schema, if set, is that of a model or a training set. Classes and
	// symbols keep its numbers, items take its Shape in place of ImageSize and
	// Window, and its target and columns stand in place of Target and TargetAs.
	// An unknown class or symbol, or another Kind, is an error.
	Schema *Schema
	// Kinds are those that the model takes. A file in no binary format is read as
	// the only one, or as the one that its content suggests. With none of Series,
	// Lines, Pairs and Ratings among them, it is a table or a text.
	Kinds []Kind
	// HoldOut makes a test part for a source that has none: the last tenth of a
	// text, the last fifth of a series, or a fifth of other items, as [Set.Split]
	// chooses them by Seed. Columns, scales and symbols are then fitted on the
	// rest alone.
	HoldOut bool
	Seed    uint64
	// Folds, if set, divides the items into that many parts, of which HoldOut
	// takes the one numbered Fold, from 0.
	Fold, Folds int

	// Target names the target column, in any letter case and spacing. Without it
	// a table is unlabelled, and the other kinds find theirs.
	Target string
	// TargetAs is "classes" or "number". With "", a numeric target is classes
	// if its values are whole and either at most 2, or at most 20 and half as
	// many as the rows. For pairs it is as InputAs.
	TargetAs string
	// Input names the column with the text of lines, or the source of pairs.
	// InputAs splits it into "words", "tokens" or "characters". With "" each is found
	// from the file. A plain text is split into "characters", or with "bpe" into the
	// symbols of a byte-pair encoding that is learned from its training part.
	Input, InputAs string
	// Tokenizer is a folder with a byte-pair encoding for a plain text, such as
	// GPT-2's: see [HasTokenizer]. Its symbols keep their numbers.
	Tokenizer string
	// Group names the column that tells several series in one file apart. With ""
	// it is found from the file.
	Group string
	// Labels is the path of a table that names image files and gives their targets.
	// With "" it is looked for among the images.
	Labels string
	// Vocabulary is the most symbols that a column of text keeps. With 0 it is 10,000,
	// or 2,000 for byte-pair encoding.
	Vocabulary int
	// RareWords also keeps the rare words of lines, after the others, in place of
	// reading them as unknown: up to 50,000 symbols in all, unless Vocabulary is set.
	// The linear path of a recurrent model learns from them.
	RareWords bool
	// Columns says, by name, how to read some of a table's columns: as "number",
	// where any word counts as missing, as "categories", or to "ignore" them.
	Columns map[string]string
	// Missing, if not nil, lists the words that stand for no value, in place of
	// the usual ones. An empty cell always does.
	Missing []string
	// Separator is the character between a table's cells, and Decimal is "." or
	// ",". With "" each is found from the file.
	Separator, Decimal string
	// Header is the line of a table's header, from 1, or -1 if it has none.
	// With 0 it is found from the file.
	Header int
	// Records says that a program wrote the table from records with named fields, so nothing
	// of its layout is guessed: it has commas between cells, the header first, only data below
	// that, and the training file's decimal mark, or else a point. Columns go by name alone.
	Records bool

	// Memory is how many bytes of pixels a set of image files may hold, or of packed
	// ratings to predict from, a text's windows, or named fields. A larger one is streamed.
	// With 0 it is 2 GiB for images, and otherwise 256 MiB.
	Memory int
	// ImageSize is the side of the square that images are brought to. With 0,
	// training images that share one size of at most 256 a side keep it, and
	// others become 64 by 64.
	ImageSize int
	// UsualImageSize, if set, takes the place of both that 256 and that 64.
	UsualImageSize int
	// Window is the number of symbols in a text item. With 0 it is 100, or
	// less where that makes ten items of a short text. It shrinks to fit a
	// text that does not fill one item. For a series it is the steps in
	// an item, by default 48, a season, or a fifth of a short one. For lines and pairs it is
	// the most symbols, by default enough for nearly all.
	Window int
	// UsualWindow, if set, takes the place of the 100 that a text's Window has by default.
	UsualWindow int
	// Horizon is how many steps of a series to forecast. With 0 it is 1.
	Horizon int
	// Packed lays ratings out so that their size follows their number, and not the
	// users times the items: see [Ratings]. It means nothing for other kinds.
	Packed bool
	// Encoding is the WHATWG name of the encoding of text files, such as
	// "windows-1252". With "" it is UTF-8, or UTF-16 with a byte-order mark.
	Encoding string
	// SkipBroken, if set, is told of each unreadable image, which is then left
	// out rather than an error. It is called in order, on the caller's goroutine.
	SkipBroken func(path string, err error)
	// CacheDir holds downloads. The default is origo under [os.UserCacheDir].
	CacheDir string

	// Log, if set, is told of downloads, of what a reader leaves out, and of how
	// it reads each column or array when it fits a schema.
	Log func(line string)
	// OptionName, if set, is how messages name a field of Options, so that a
	// command can speak of its flags. value is "", a value or a placeholder such as N.
	OptionName func(field, value string) string
}

// forCodec checks the options.
func (o Options) forCodec() (codec.Options, error) {
	notifier := notice.Notifier{Log: o.Log, OptionName: o.OptionName}
	opts := codec.Options{
		Options: sniff.Options{
			Notifier: notifier, Encoding: o.Encoding, Separator: o.Separator, Decimal: o.Decimal, Header: o.Header, Missing: o.Missing,
			Records: o.Records,
		},
		Holdout: codec.Holdout{Notifier: notifier, On: o.HoldOut, Seed: o.Seed, Fold: o.Fold, Folds: o.Folds},
		Kinds:   o.Kinds,
		Target:  o.Target, TargetAs: o.TargetAs,
		Input: o.Input, InputAs: o.InputAs, Tokenizer: o.Tokenizer,
		Group: o.Group, Labels: o.Labels, Columns: o.Columns,
		Vocabulary: o.Vocabulary, RareWords: o.RareWords, Window: o.Window, UsualWindow: o.UsualWindow, Horizon: o.Horizon,
		Packed: o.Packed, Memory: o.Memory, ImageSize: o.ImageSize, UsualImageSize: min(max(0, o.UsualImageSize), images.MaxSide), SkipBroken: o.SkipBroken,
	}
	if err := opts.Check(); err != nil {
		return opts, err
	}
	return opts, o.check()
}

func (o Options) check() error {
	for _, name := range slices.Sorted(maps.Keys(o.Columns)) {
		if as := o.Columns[name]; as != codec.AsNumber && as != codec.AsCategories && as != codec.AsIgnored {
			return fault.Inputf("column %q cannot be read as %q, only as number, categories or ignore", name, as)
		}
	}
	isTargetAsKnown := slices.Contains([]string{"", codec.AsClasses, codec.AsNumber}, o.TargetAs) ||
		text.IsTokenizer(o.TargetAs) && slices.Contains(o.Kinds, Pairs)
	switch {
	case o.ImageSize < 0 || o.ImageSize > images.MaxSide:
		return fault.Inputf("image size %d is not between 1 and %d", o.ImageSize, images.MaxSide)
	case o.Window < 0 || o.UsualWindow < 0:
		return fault.Inputf("window %d is negative", min(o.Window, o.UsualWindow))
	case o.Memory < 0:
		return fault.Inputf("memory %d is negative", o.Memory)
	case o.Horizon < 0 || o.Vocabulary < 0:
		return fault.Inputf("horizon %d or vocabulary %d is negative", o.Horizon, o.Vocabulary)
	case o.Folds < 0 || o.Folds == 1 || o.Fold < 0 || o.Fold >= max(1, o.Folds):
		return fault.Inputf("there is no fold %d of %d: there are at least 2, numbered from 0", o.Fold, o.Folds)
	case !isTargetAsKnown:
		return fault.Inputf("a target cannot be read as %q, only as classes or number, or that of a pair as words, tokens or characters", o.TargetAs)
	case o.InputAs != "" && o.InputAs != text.AsBPE && !text.IsTokenizer(o.InputAs):
		return fault.Inputf("an input cannot be read as %q, only as words, tokens or characters, or a plain text as bpe", o.InputAs)
	case o.Schema != nil:
		return o.Schema.check()
	}
	return nil
}

// checkTaken refuses an option that means nothing for a kind of data.
func checkTaken(name string, kind codec.Description, o codec.Options) error {
	holds := cmp.Or(kind.Name, string(kind.Kind))
	if o.InputAs == text.AsBPE && kind.Kind != Text {
		return fault.Inputf("%s: holds %s, and %s is only for plain text", name, holds, o.OptionSet("InputAs", o.InputAs))
	}
	isGiven := map[string]bool{
		"Target": o.Target != "", "Input": o.Input != "", "InputAs": o.InputAs != "", "Group": o.Group != "", "Labels": o.Labels != "",
		"Vocabulary": o.Vocabulary != 0, "Columns": len(o.Columns) > 0, "Horizon": o.Horizon != 0, "Tokenizer": o.Tokenizer != "",
	}
	for _, field := range slices.Sorted(maps.Keys(isGiven)) {
		if !isGiven[field] || slices.Contains(kind.Takes, field) {
			continue
		}
		var kinds []string
		for _, other := range codecs {
			if slices.Contains(other.Describe().Takes, field) {
				kinds = append(kinds, nameOf(other))
			}
		}
		return fault.Inputf("%s: holds %s, and %s is only for: %s", name, holds, o.Option(field), notice.Brief(kinds))
	}
	return nil
}
