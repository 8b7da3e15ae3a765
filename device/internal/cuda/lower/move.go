package lower

import (
	"strconv"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.Gather] = single(gather)
	lowerings[ir.ScatterAdd] = handWritten((*builder).scatterAdd)
}

func gather(s backend.Step) Launch {
	table, rows := s.In[0], s.In[1]
	rowBytes := table.Shape[1:].Len() * table.DType.Size()
	unit := 16
	for rowBytes%unit != 0 {
		unit /= 4
	}
	units := rows.Shape.Len() * rowBytes / unit
	return flat("gather", "gather_"+strconv.Itoa(unit), units, pointer(table), integer(table.Shape[0]),
		pointer(rows), divisorOf(rowBytes/unit), integer(units), pointer(s.Out[0]))
}

// scatterAdd sorts the indices, in a launch for each power of 32 in their number, and then adds.
func (b *builder) scatterAdd(s backend.Step) []Launch {
	x, indices := s.In[0], s.In[1]
	count, rows, columns := x.Shape[0], s.Shape[0], s.Shape[1]
	sorted, spare := b.scratch(ir.Int32, count, 2), b.scratch(ir.Int32, count, 2)
	launches := []Launch{flat("scatter", "merge_indices", count*warpSize, pointer(indices), integer(count), pointer(sorted))}
	for run := warpSize; run < count; run *= warpSize {
		launches = append(launches, flat("scatter", "merge_keys", count*warpSize,
			pointer(sorted), integer(count), integer(run), pointer(spare)))
		sorted, spare = spare, sorted
	}
	// A sum gets about as many lanes as it has terms on average, up to a warp.
	parts := 1
	for parts < warpSize && 2*parts*rows <= count {
		parts *= 2
	}
	rowQuads := ceilDiv(columns, 4)
	return append(launches, flat("scatter", "scatter_add", rows*rowQuads*parts, pointer(x), pointer(sorted), integer(count),
		integer(columns), divisorOf(rowQuads), integer(rows*rowQuads), integer(parts), pointer(s.Out[0])))
}
