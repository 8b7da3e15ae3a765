package codec

import (
	"sync"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/profile"
	"github.com/origo/origo/data/internal/sniff"
)

// A Match is how well a source matches a kind. The best one wins.
type Match int

// The matches, from worst to best.
const (
	NoMatch Match = iota
	// AnyText is for a kind that reads any text.
	AnyText
	// AnyTable is for a kind that reads any table, though few are of it.
	AnyTable
	// Possible says that the source has what the kind needs, as many of another kind do too.
	Possible
	// Likely says that the content suggests the kind.
	Likely
	// Asked says that an option, or a marker in the file, calls for the kind.
	Asked
	// Certain is for the signature or the name of a binary format.
	Certain
)

// If is m where a condition holds, and otherwise NoMatch.
func (m Match) If(condition bool) Match {
	if !condition {
		return NoMatch
	}
	return m
}

// A Probe is a source whose kind is sought.
type Probe struct {
	files.Source
	// Options log nothing, since the chosen reader says it all.
	Options Options
	// Profile sums up a single file of text, which it reads only once.
	Profile func() profile.Profile
}

// NewProbe reads nothing yet.
func NewProbe(src files.Source, opts Options) Probe {
	opts.Log = nil
	ignored := func(h sniff.Header) (marks []bool) {
		for _, as := range opts.AskedColumns(h) {
			marks = append(marks, as == AsIgnored)
		}
		return marks
	}
	profileOnce := sync.OnceValue(func() profile.Profile { return profile.Of(src.File, opts.Target, ignored, opts.Options) })
	return Probe{Source: src, Options: opts, Profile: profileOnce}
}

// IsTable reports whether a single file is laid out as a table.
func (p Probe) IsTable() bool { return sniff.IsTable(p.File, p.Options.Target, p.Options.Options) }
