//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"slices"

	"gorgonia.org/cu"

	"github.com/origo/origo/device/internal/cuda/lower"
	"github.com/origo/origo/internal/backend"
)

// relay is a plan for several GPUs: a CUDA graph for each run of steps, with copies between.
type relay struct {
	*several
	uses    []use
	actions []func() error
	closers []func()
}

// use is an allocation that must be current on a GPU when a launch starts.
type use struct {
	*mirrored
	gpu    int
	writes bool
}

// A parcel is a result that another GPU reads. It is sent as soon as it is made, into
// memory of its own, so that neither GPU waits for the other to be done with anything.
type parcel struct {
	step, result, to int
}

type delivery struct {
	inbox   backend.Buffer
	arrived cu.Event
}

func (s *several) Compile(steps []backend.Step) (backend.Executable, error) {
	r := &relay{several: s}
	if err := r.compile(steps); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *relay) gpuOf(s backend.Step) int { return s.Lane % len(r.gpus) }

// parcels lists, for each step, the inputs that come from another GPU.
func (r *relay) parcels(steps []backend.Step) (byInput []map[int]parcel, all map[parcel]*delivery) {
	type place struct {
		memory backend.Memory
		offset int
	}
	makers, all := map[place]parcel{}, map[parcel]*delivery{}
	for i, s := range steps {
		byInput = append(byInput, map[int]parcel{})
		for j, in := range s.In {
			if p, made := makers[place{in.Memory, in.Offset}]; made && r.gpuOf(steps[p.step]) != r.gpuOf(s) {
				p.to = r.gpuOf(s)
				byInput[i][j], all[p] = p, new(delivery)
			}
		}
		for j, out := range s.Out {
			makers[place{out.Memory, out.Offset}] = parcel{step: i, result: j}
		}
	}
	return byInput, all
}

func (r *relay) compile(steps []backend.Step) error {
	inbound, deliveries := r.parcels(steps)
	runs := make([][]backend.Step, len(r.gpus))
	var err error
	flush := func(gpu int) {
		if err == nil && len(runs[gpu]) > 0 {
			err = r.addGraph(gpu, runs[gpu])
			runs[gpu] = nil
		}
	}
	awaited := map[parcel]bool{}
	for i, s := range steps {
		// A GPU's lanes share its one stream, so the order of the plan stands for their waits.
		gpu := r.gpuOf(s)
		own := backend.Step{Op: s.Op, In: slices.Clone(s.In), Out: slices.Clone(s.Out)}
		for j := range own.In {
			p, isParcel := inbound[i][j]
			if !isParcel {
				err = cmp.Or(err, r.place(&own.In[j], gpu, false))
				continue
			}
			own.In[j].Memory, own.In[j].Offset = deliveries[p].inbox.Memory, 0
			if !awaited[p] {
				flush(gpu)
				awaited[p] = true
				r.actions = append(r.actions, func() error { return r.gpus[gpu].await(deliveries[p].arrived) })
			}
		}
		for j := range own.Out {
			err = cmp.Or(err, r.place(&own.Out[j], gpu, true))
		}
		runs[gpu] = append(runs[gpu], own)
		for j, out := range own.Out {
			for to := range r.gpus {
				if d := deliveries[parcel{i, j, to}]; d != nil {
					flush(gpu)
					err = cmp.Or(err, r.addDelivery(d, out, gpu, to))
				}
			}
		}
	}
	for gpu := range runs {
		flush(gpu)
	}
	return err
}

// place moves a buffer to a GPU's mirror.
func (r *relay) place(b *backend.Buffer, gpu int, writes bool) (err error) {
	m := r.allocations[b.Memory]
	if writes && slices.ContainsFunc(r.uses, func(u use) bool { return u.mirrored == m && u.writes && u.gpu != gpu }) {
		return errors.New("two GPUs write to one allocation")
	}
	if i := slices.IndexFunc(r.uses, func(u use) bool { return u.mirrored == m && u.gpu == gpu }); i >= 0 {
		r.uses[i].writes = r.uses[i].writes || writes
	} else {
		r.uses = append(r.uses, use{m, gpu, writes})
	}
	b.Memory, err = r.mirror(m, gpu)
	return err
}

func (r *relay) addGraph(gpu int, steps []backend.Step) error {
	graph, err := r.gpus[gpu].Compile(steps)
	if err == nil {
		r.actions = append(r.actions, graph.Launch)
		r.closers = append(r.closers, graph.Close)
	}
	return err
}

func (r *relay) addDelivery(d *delivery, result backend.Buffer, from, to int) (err error) {
	sender, receiver := r.gpus[from], r.gpus[to]
	d.inbox.Memory, err = receiver.Alloc(result.Bytes())
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() { receiver.Free(d.inbox.Memory) })
	err = sender.do("compiling", func() (err error) {
		d.arrived, err = cu.MakeEvent(cu.DisableTiming)
		return err
	})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() { _ = sender.do("closing a plan", func() error { return cu.DestroyEvent(&d.arrived) }) })
	r.actions = append(r.actions, func() error {
		return cmp.Or(r.send(from, to, lower.Address(d.inbox), lower.Address(result), result.Bytes()), sender.record(d.arrived))
	})
	return nil
}

func (r *relay) Launch() error {
	// No GPU may fill an inbox or a mirror that another is still reading, nor start before its mirrors are current.
	err := cmp.Or(r.meet(), r.refresh(), r.meet())
	for i := 0; i < len(r.actions) && err == nil; i++ {
		err = r.actions[i]()
	}
	for _, u := range r.uses {
		if u.writes {
			clear(u.current)
			u.current[u.gpu] = true
		}
	}
	return err
}

func (r *relay) refresh() (err error) {
	for _, u := range r.uses {
		if from := slices.Index(u.current, true); !u.current[u.gpu] {
			err = cmp.Or(err, r.send(from, u.gpu, uint64(u.mirrors[u.gpu]), uint64(u.mirrors[from]), u.bytes))
		}
	}
	// Only now, or a mirror that is still on its way could be the source of a third.
	for _, u := range r.uses {
		u.current[u.gpu] = true
	}
	return err
}

// Close can fail only once a context has, which the next call reports.
func (r *relay) Close() {
	_ = r.Wait()
	for _, closer := range r.closers {
		closer()
	}
	r.closers, r.uses, r.actions = nil, nil, []func() error{func() error { return errClosed }}
}
