package codec

import (
	"github.com/origo/origo/data/internal/sniff"
	"github.com/origo/origo/internal/fault"
)

// Options are those of package data, which describes them.
type Options struct {
	sniff.Options
	Holdout Holdout
	Kinds   []Kind

	Target, TargetAs string
	Input, InputAs   string
	Group, Labels    string
	Tokenizer        string
	Columns          map[string]string

	Vocabulary, Window, Horizon int
	UsualWindow, UsualImageSize int
	RareWords, Packed           bool
	Memory, ImageSize           int
	SkipBroken                  func(path string, err error)
}

// The ways to read a column, or a target.
const (
	AsNumber     = "number"
	AsCategories = "categories"
	AsIgnored    = "ignore"
	AsClasses    = "classes"
)

// CheckTargetAs refuses a way to read the target that is not among those of a kind.
func (o Options) CheckTargetAs(name string, kind Kind, allowed ...string) error {
	for _, as := range allowed {
		if o.TargetAs == "" || o.TargetAs == as {
			return nil
		}
	}
	return fault.Inputf("%s: holds %s, and such a target cannot be read as %s; %s takes %q", name, kind, o.TargetAs, o.Option("TargetAs"), allowed)
}

// MaxSetBytes limits the inputs that a set holds, so that a damaged or mistaken
// file is an error before it can exhaust memory.
const MaxSetBytes = 8 << 30

// CheckSize refuses items, of some 4-byte values each, that a set could not hold.
func (o Options) CheckSize(name string, items, values int) error {
	if need := 4 * float64(items) * float64(values); need > MaxSetBytes {
		return fault.Inputf("%s: %d items of %d values take %.1f GiB, over the limit of %d GiB; a smaller %s takes less",
			name, items, values, need/(1<<30), MaxSetBytes>>30, o.OptionSet("Window", "N"))
	}
	return nil
}
