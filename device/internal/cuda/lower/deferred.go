package lower

import (
	"slices"

	"github.com/origo/origo/device/internal/cuda/codegen"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// footprint is the memory that some work touches, scratch aside.
type footprint struct{ reads, writes []backend.Buffer }

func footprintOf(s backend.Step) footprint { return footprint{s.In, s.Out} }

func (f footprint) conflicts(other footprint) bool {
	return backend.Conflict(f.reads, f.writes, other.reads, other.writes)
}

// A launchBatch is light work that has been deferred, for one launch of a generated kernel.
type launchBatch struct {
	footprint
	jobs []codegen.Job
}

// awaited counts the pending batches up to the last that some work must follow.
func (l *lane) awaited(f footprint) int {
	count := len(l.pending)
	for count > 0 && !l.pending[count-1].conflicts(f) {
		count--
	}
	return count
}

// deferLaunch adds jobs to the first batch that they can run in.
func (b *builder) deferLaunch(f footprint, jobs ...codegen.Job) {
	l := b.lane
	at := l.awaited(f)
	if at == len(l.pending) {
		l.pending = append(l.pending, launchBatch{})
	}
	batch := &l.pending[at]
	batch.reads = append(batch.reads, f.reads...)
	batch.writes = append(batch.writes, f.writes...)
	for _, job := range jobs {
		batch.add(job)
	}
}

// add makes one pass of two sums that read the same array, as a batch norm's do.
func (batch *launchBatch) add(job codegen.Job) {
	if sum, ok := job.(*codegen.Sum); ok {
		for _, earlier := range batch.jobs {
			if host, ok := earlier.(*codegen.Sum); ok && sharePass(host, sum) {
				host.Reductions = append(host.Reductions, sum.Reductions...)
				return
			}
		}
	}
	batch.jobs = append(batch.jobs, job)
}

// maxReductions bounds the registers that one pass takes.
const maxReductions = 3

func sharePass(host, guest *codegen.Sum) bool {
	if host.Outer != guest.Outer || host.N != guest.N || host.Inner != guest.Inner || len(host.Reductions) >= maxReductions {
		return false
	}
	read := wholeInputs(host.Reductions[0].Terms)
	return slices.ContainsFunc(wholeInputs(guest.Reductions[0].Terms), func(address uint64) bool { return slices.Contains(read, address) })
}

func wholeInputs(p codegen.Program) (addresses []uint64) {
	for _, in := range p.Instrs {
		if in.Opcode == ir.Load && in.Access == ir.Whole(p.Elements) {
			addresses = append(addresses, p.In[in.Input].Address)
		}
	}
	return addresses
}

// run launches kernels now, after the batches that they must follow.
func (b *builder) run(f footprint, launches ...Launch) {
	b.flush(b.lane.awaited(f))
	b.launches = append(b.launches, launches...)
}

func (b *builder) flush(batches int) {
	for _, batch := range b.lane.pending[:batches] {
		b.launches = append(b.launches, b.generate(batch.jobs))
	}
	b.lane.pending = b.lane.pending[batches:]
}

func (b *builder) generate(jobs []codegen.Job) Launch {
	k := codegen.Generate(jobs, b.target.Multiprocessors, workspace{b})
	return Launch{
		Kernel: Kernel{Name: codegen.Name}, Generated: k.PTX,
		Grid: [3]int{k.Blocks, 1, 1}, Threads: codegen.Threads, SharedBytes: k.SharedBytes, Arguments: words(k.Arguments),
	}
}

// workspace is a plan's, as a codegen.Workspace.
type workspace struct{ *builder }

func (w workspace) Scratch(bytes int) uint64    { return Address(w.scratch(ir.Uint8, bytes)) }
func (w workspace) Table(words []uint64) uint64 { return constant(w.builder, words...).Bits }
