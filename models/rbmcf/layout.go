package rbmcf

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// A layout says whose rating of which item is at each of the M slots of a batch's B rows.
// Values at the slots are [B,C,M], so that long rows are the inner axis, and those
// of the users are [U,C]. The weights are [hidden, C*items].
type layout interface {
	// levels is the rating at each slot [B,M]: its index from 1, or 0.
	levels() engine.Value
	// ofItems spreads values [C*items] over the slots, and sumByItem is its transpose.
	ofItems(engine.Value) engine.Value
	sumByItem(engine.Value) engine.Value
	// ofUsers and sumByUser do that for users.
	ofUsers(engine.Value) engine.Value
	sumByUser(engine.Value) engine.Value
	// firstUsers keeps the first user of each row.
	firstUsers(engine.Value) engine.Value
	// up is W v, down is Wᵀ h, and correlation is the sum of h vᵀ over the users.
	up(v engine.Value) engine.Value
	down(h engine.Value) engine.Value
	correlation(v, h engine.Value) engine.Value
}

func layoutOf(inputs, weight engine.Value) layout {
	if len(inputs.Shape()) == 3 {
		return newPacked(inputs, weight)
	}
	return matrix{inputs, weight}
}

// matrix has a row for each user and a slot for each item.
type matrix struct{ inputs, weight engine.Value }

func (m matrix) levels() engine.Value { return m.inputs }

func (m matrix) ofItems(x engine.Value) engine.Value { return x.Reshape(-1, m.inputs.Dim(1)) }

func (matrix) sumByItem(x engine.Value) engine.Value { return x.Sum(0).Reshape(-1) }

func (matrix) ofUsers(x engine.Value) engine.Value { return x.Reshape(x.Dim(0), -1, 1) }

func (matrix) sumByUser(x engine.Value) engine.Value { return x.Sum(2) }

func (matrix) firstUsers(x engine.Value) engine.Value { return x }

func (m matrix) up(v engine.Value) engine.Value { return recipe.Rows(v).MatMul(m.weight.T()) }

func (m matrix) down(h engine.Value) engine.Value {
	return h.MatMul(m.weight).Reshape(h.Dim(0), -1, m.inputs.Dim(1))
}

func (matrix) correlation(v, h engine.Value) engine.Value { return h.T().MatMul(recipe.Rows(v)) }

// packed has a slot for each rating. A row has as many slots as there are items, so a
// step's work on all the weights is in proportion to its ratings.
type packed struct {
	rows, slots int
	level       engine.Value
	user, item  engine.Value // Int32 [B,M]; each row has room for M users
	weight      engine.Value // of each slot's item [B,M,C,hidden]
}

func newPacked(inputs, weight engine.Value) packed {
	rows, slots := inputs.Dim(0), inputs.Dim(2)
	plane := func(i int) engine.Value { return inputs.Slice(1, i, i+1).Reshape(rows, slots) }
	user := plane(0)
	item := plane(1).ToInt32()
	g := inputs.Graph()
	starts := g.IotaInt(rows).MulInt(g.ConstInt(slots)).Reshape(rows, 1)
	return packed{
		rows: rows, slots: slots, level: plane(2), item: item,
		user:   user.Sub(user.Slice(1, 0, 1)).ToInt32().AddInt(starts),
		weight: weight.Reshape(weight.Dim(0), -1, slots).Transpose(2, 1, 0).Gather(item),
	}
}

// swapped exchanges the last two of three axes.
func swapped(x engine.Value) engine.Value { return x.Transpose(0, 2, 1) }

// column is a value at the slots as [B,M,C,1], and row is one of the users as [B,M,1,hidden].
func (p packed) column(v engine.Value) engine.Value {
	return swapped(v).Reshape(p.rows, p.slots, -1, 1)
}
func (p packed) row(h engine.Value) engine.Value {
	return h.Gather(p.user).Reshape(p.rows, p.slots, 1, -1)
}

func (p packed) levels() engine.Value { return p.level }

func (p packed) ofItems(x engine.Value) engine.Value {
	return swapped(x.Reshape(-1, p.slots).T().Gather(p.item))
}

func (p packed) sumByItem(x engine.Value) engine.Value {
	return swapped(x).ScatterAdd(p.item, p.slots).T().Reshape(-1)
}

func (p packed) ofUsers(x engine.Value) engine.Value { return swapped(x.Gather(p.user)) }

func (p packed) sumByUser(x engine.Value) engine.Value {
	return swapped(x).ScatterAdd(p.user, p.rows*p.slots)
}

func (p packed) firstUsers(x engine.Value) engine.Value {
	return x.Reshape(p.rows, p.slots, -1).Slice(1, 0, 1).Reshape(p.rows, -1)
}

func (p packed) up(v engine.Value) engine.Value {
	return p.weight.Mul(p.column(v)).Sum(2).ScatterAdd(p.user, p.rows*p.slots)
}

func (p packed) down(h engine.Value) engine.Value { return swapped(p.weight.Mul(p.row(h)).Sum(3)) }

func (p packed) correlation(v, h engine.Value) engine.Value {
	return p.column(v).Mul(p.row(h)).ScatterAdd(p.item, p.slots).Transpose(2, 1, 0).Reshape(h.Dim(1), -1)
}
