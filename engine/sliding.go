package engine

import (
	"context"
	"math"
	"slices"

	"github.com/origo/origo/internal/fault"
)

// checkSlides refuses data that cannot be in the order [Sliding].
func (d *dataset) checkSlides() error {
	for _, c := range d.columns {
		if len(c.Shape) != 1 || !slices.Equal(c.Shape, d.columns[0].Shape) {
			return fault.Inputf("only windows of one length can slide, and an item of the %s is %v", c.Name, c)
		}
		if c.bytes != nil && (c.count+1)*c.width() > math.MaxInt32 {
			return fault.Inputf("the %s hold %d steps, and a sequence of 2^31 can slide only if it is streamed: give the data less memory", c.Name, c.count*c.width())
		}
	}
	return nil
}

// slideOffset is how many steps into their windows the batches of an epoch start, in the
// order [Sliding]. Multiples of the golden ratio stay evenly spread, however many there are.
func slideOffset(epoch, window int) int {
	_, fraction := math.Modf(float64(epoch) * math.Phi)
	return int(fraction * float64(window))
}

// slide gathers a step's batch from a table [N,T] of consecutive windows, which read as one row is the whole sequence.
func (s *Step) slide(table Value) Value {
	window := table.Dim(1)
	offset := s.Schedule(func(t Time) float64 { return float64(slideOffset(t.Epoch, window)) }).ToInt32()
	// Int32 throughout, since Float32 would round the positions after 2^24.
	starts := s.Rows.MulInt(s.ConstInt(window)).AddInt(offset)
	positions := starts.Reshape(-1, 1).AddInt(s.IotaInt(window)).ModInt(s.ConstInt(table.Dim(0) * window))
	return table.Reshape(-1).Gather(positions)
}

// pickSlid does on the host what [Step.slide] does on the device.
func (d *dataset) pickSlid(ctx context.Context, rows []int32, epoch int) (*dataset, error) {
	var pairs []int32
	for _, row := range rows {
		pairs = append(pairs, row, int32((int(row)+1)%d.count))
	}
	part, err := d.pick(ctx, pairs)
	if err != nil {
		return nil, err
	}
	part.count = len(rows)
	for _, c := range part.columns {
		size := c.itemBytes()
		skipped := slideOffset(epoch, c.width()) * size / c.width()
		var slid []byte
		for pair := range slices.Chunk(c.bytes, 2*size) {
			slid = append(slid, pair[skipped:][:size]...)
		}
		c.bytes = slid
		c.count = len(rows)
		c.rows = rows
	}
	return part, nil
}
