package engine

// slide gives the batch of each table for the order [Sliding]. The rows of a table
// are consecutive windows, so read as one row it is the whole sequence.
func (s *Step) slide(tables []Value) []Value {
	count := tables[0].Dim(0)
	window := tables[0].Dim(-1)
	offsets := s.Uniform("slide", s.Rows.Dim(0)).Scale(float64(window)).ToInt32()
	// Nothing follows the last window, so it stays in place.
	offsets = Select(s.ConstInt(count-1).SubInt(s.Rows), offsets, s.ConstInt(0))
	steps := s.Rows.MulInt(s.ConstInt(window)).AddInt(offsets).Reshape(-1, 1).AddInt(s.IotaInt(window))

	batches := make([]Value, len(tables))
	for i, table := range tables {
		if len(table.shape()) != 2 || table.Dim(1) != window {
			table = s.Errorf("only windows [N,T] of one length can slide, and the data is %v", table)
		}
		batches[i] = table.Reshape(-1).Gather(steps)
	}
	return batches
}
