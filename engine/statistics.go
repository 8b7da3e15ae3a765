package engine

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
)

// statisticsItems are the most that are read to learn about a streamed column. They place
// a frequency within 0.2 of a percentage point, and spare a run the wait for a whole pass.
const statisticsItems = 100_000

// forStatistics is the items from which to learn about a column.
func (d *dataset) forStatistics(c *column) *dataset {
	if c == nil || c.bytes != nil || d.count <= statisticsItems {
		return d
	}
	// Even intervals could fall in step with a source that takes its classes in turn.
	random := rand.New(rand.NewPCG(0, 0))
	sample := &dataset{set: d.set, columns: d.columns, count: statisticsItems, rows: evenlySpaced(statisticsItems, d.count)}
	for i := range sample.rows {
		gap := (i+1)*d.count/statisticsItems - int(sample.rows[i])
		sample.rows[i] += int32(random.IntN(gap))
	}
	return sample
}

// countClasses is how many targets are of each class. It passes over padding, and
// refuses a class that there is not.
func (d *dataset) countClasses(ctx context.Context, classes int) ([]int, error) {
	counts := make([]int, classes)
	err := d.scanColumn(ctx, d.target(), func(part *column) error {
		if err := part.checkClasses(classes, d.isPadded()); err != nil {
			return err
		}
		for _, class := range part.classes() {
			if class >= 0 {
				counts[class]++
			}
		}
		return nil
	})
	return counts, err
}

// moments has a mean and a variance for each element of an item.
type moments struct{ means, variances []float64 }

// momentsOf takes one pass, by Welford's method, which loses no digits to a large mean.
func (d *dataset) momentsOf(ctx context.Context, c *column) (*moments, error) {
	if c.moments != nil {
		return c.moments, nil
	}
	d = d.forStatistics(c)
	width := c.width()
	m := &moments{make([]float64, width), make([]float64, width)}
	seen := 0
	err := d.scanColumn(ctx, c, func(part *column) error {
		for _, number := range part.numbers() {
			j, y := seen%width, float64(number)
			distance := y - m.means[j]
			m.means[j] += distance / float64(seen/width+1)
			m.variances[j] += distance * (y - m.means[j]) / float64(d.count)
			seen++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.moments = m
	return m, nil
}

func narrowed(values []float64) []float32 {
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	return narrow
}

// checksum is the CRC of all columns, one after another, from one pass over the items.
func (d *dataset) checksum(ctx context.Context) (uint32, error) {
	own := make([]uint32, len(d.columns))
	err := d.scan(ctx, func(part *dataset) error {
		for i, c := range part.columns {
			own[i] = crc32.Update(own[i], crc32.IEEETable, c.bytes)
		}
		return nil
	})
	sum, zeros := own[0], make([]byte, 1<<16)
	for i, c := range d.columns[1:] {
		// A CRC is affine: what came before adds the same to that of any bytes as to that of as many zeros.
		var alone uint32
		for left := c.count * c.itemBytes(); left > 0; left -= len(zeros) {
			sum = crc32.Update(sum, crc32.IEEETable, zeros[:min(left, len(zeros))])
			alone = crc32.Update(alone, crc32.IEEETable, zeros[:min(left, len(zeros))])
		}
		sum ^= alone ^ own[i+1]
	}
	return sum, err
}
