package engine

// slide gives the batch of each table for the order [Sliding]. The rows of a table are
// consecutive windows, so a row and the next hold every window that starts in the first.
func (s *Step) slide(tables []Value) []Value {
	count, window := tables[0].Dim(0), tables[0].Dim(1)
	// The last row has no next, and takes the pair before it.
	first := s.Rows.Sub(s.Const(float64(count - 2)).Less(s.Rows)).ReLU().ToInt32()
	second := first.Shift(1).ToInt32()
	offset := s.Uniform("slide").Scale(float64(window + 1)).Floor()
	if count == 1 {
		offset = s.Const(0)
	}
	steps := s.Iota(window).Add(offset).ToInt32()

	batches := make([]Value, len(tables))
	for i, table := range tables {
		if len(table.shape()) != 2 || table.Dim(1) != window {
			table = s.Errorf("only windows [N,T] of one length can slide, and the data is %v", table)
		}
		pairs := Concat(1, table.Gather(first), table.Gather(second))
		batches[i] = pairs.T().Gather(steps).T()
	}
	return batches
}
