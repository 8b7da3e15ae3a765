package data

import (
	"context"
	"io"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/series"
	"github.com/origo/origo/internal/fault"
)

// ReadSeries turns a CSV file into an item for each of its series, the last window,
// as [ReadInputs] would. It reads r to its end, so a server should limit r.
func (s Schema) ReadSeries(ctx context.Context, r io.Reader, opts Options) (*Set, error) {
	if err := s.checkFor("a series", Series); err != nil {
		return nil, err
	}
	options, err := opts.forCodec()
	if err != nil {
		return nil, err
	}
	f, err := files.Buffered("the series", r)
	if err != nil {
		return nil, err
	}
	set, err := series.LastWindows(ctx, f, codec.Schema(s), options)
	return fromCodec(set), err
}

// EncodeSeries is [Schema.ReadSeries] for a file of one series. It gives a batch of one item.
func (s Schema) EncodeSeries(r io.Reader) (*tensor.Dense, error) {
	set, err := s.ReadSeries(context.Background(), r, Options{})
	if err != nil {
		return nil, err
	}
	if set.Len() > 1 {
		return nil, fault.Inputf("the file holds %d series, and this call takes one", set.Len())
	}
	return set.Inputs, nil
}

// SeriesOf names the series that an item is from. It is "" unless a column of its file did so.
func (s *Set) SeriesOf(item int) string { return series.Name(s.forCodec(), item) }

// TimesOf gives the time of each target of a series' item, as ISO 8601 or a number. Past the
// end of the file they follow its calendar. It is nil if they are not known.
func (s *Set) TimesOf(item int) []string { return series.Times(s.forCodec(), item) }

// LastValues is the forecast that a model of a series has to beat: for each of the
// set's targets, the last value before them. It is nil for any other kind of set.
func (s *Set) LastValues() []float32 {
	if s.Kind != Series || s.Inputs == nil || len(s.Columns) == 0 {
		return nil
	}
	return series.LastValues(s.forCodec())
}
