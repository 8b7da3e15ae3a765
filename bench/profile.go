package bench

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
)

// Op is a row of a profile: an op as the device runs it, after fusion, together with its equals.
type Op struct {
	// Kind is such as MatMul, Conv or ConvFilterGrad. A Map is pointwise.
	Kind string `json:"kind"`
	// Shapes are those of the operands and the result. A ' marks a transposed operand.
	Shapes string `json:"shapes"`
	// Fused lists, once each, the pointwise operations that run as a part of it.
	Fused []string `json:"fused,omitempty"`
	// Variables are those of the model that the ops read or update, or give the gradient of.
	Variables []string `json:"variables,omitempty"`
	// Count is how often it runs in a step. Where steps differ, as with batches by length, it is a mean.
	Count float64 `json:"count"`
	// MsPerStep is the median time of all those runs together, and Share its part of the profile's sum.
	MsPerStep float64 `json:"ms_per_step"`
	Share     float64 `json:"share"`
	// FLOPs are those of a step. Like GFLOPS, they are 0 but for matmuls, convolutions, attention and recurrences.
	FLOPs  float64 `json:"flops,omitempty"`
	GFLOPS float64 `json:"gflops,omitempty"`
}

// profile gathers the times of the ops of every plan that a step launches.
type profile struct{ plans []*timedPlan }

type timedPlan struct {
	*backend.Plan
	ops      []Op              // of one launch, with no times
	rows     []int             // the op of each step
	launches [][]time.Duration // by launch and op
	times    []time.Duration   // by step, of the last launch
}

func (p *profile) launch(plan *backend.Plan) error {
	timer, ok := plan.Executable.(backend.Timer)
	if !ok {
		return fault.Inputf("a profile is of one device, and not of several GPUs together")
	}
	i := slices.IndexFunc(p.plans, func(t *timedPlan) bool { return t.Plan == plan })
	if i < 0 {
		i = len(p.plans)
		ops, rows := merge(describe(plan))
		p.plans = append(p.plans, &timedPlan{Plan: plan, ops: ops, rows: rows, times: make([]time.Duration, len(rows))})
	}
	t := p.plans[i]
	clear(t.times)
	if err := timer.LaunchTimed(t.times); err != nil {
		return err
	}
	sums := make([]time.Duration, len(t.ops))
	for step, elapsed := range t.times {
		sums[t.rows[step]] += elapsed
	}
	t.launches = append(t.launches, sums)
	return nil
}

// ops gives the profile of one of so many steps.
func (p *profile) ops(steps int) []Op {
	var all []Op
	total := 0.0
	for _, t := range p.plans {
		perStep := float64(len(t.launches)) / float64(steps)
		for i, op := range t.ops {
			op.Count *= perStep
			op.FLOPs *= perStep
			op.MsPerStep = perStep * milliseconds(t.median(i))
			total += op.MsPerStep
			all = append(all, op)
		}
	}
	ops, _ := merge(all)
	for i := range ops {
		op := &ops[i]
		op.GFLOPS = gflops(op.FLOPs/2, op.MsPerStep)
		if total > 0 {
			op.Share = op.MsPerStep / total
		}
	}
	slices.SortStableFunc(ops, func(a, b Op) int { return cmp.Compare(b.MsPerStep, a.MsPerStep) })
	return ops
}

func (t *timedPlan) median(op int) time.Duration {
	times := make([]time.Duration, len(t.launches))
	for i, launch := range t.launches {
		times[i] = launch[op]
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// merge adds up equal ops, and gives the row that each has gone into.
func merge(ops []Op) (merged []Op, rows []int) {
	found := map[string]int{}
	for _, op := range ops {
		key := op.Kind + " " + op.Shapes + " " + strings.Join(op.Fused, " ")
		row, isKnown := found[key]
		if !isKnown {
			row = len(merged)
			found[key] = row
			merged = append(merged, Op{Kind: op.Kind, Shapes: op.Shapes, Fused: op.Fused})
		}
		sum := &merged[row]
		sum.Count += op.Count
		sum.MsPerStep += op.MsPerStep
		sum.FLOPs += op.FLOPs
		sum.Variables = union(sum.Variables, op.Variables...)
		rows = append(rows, row)
	}
	return merged, rows
}

// union appends those of some names that a list lacks.
func union(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
