//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gorgonia.org/cu"

	"github.com/origo/origo/internal/backend"
)

// several is some GPUs as one device, with the lanes dealt among them. The first has
// every allocation, and each of the others a mirror of those that its lanes use.
type several struct {
	gpus []*gpu
	// marks has an event for each GPU, with which the others wait for it.
	marks       []cu.Event
	allocations map[backend.Memory]*mirrored
	staged      bool
}

// mirrored is an allocation. Its slices go by GPU.
type mirrored struct {
	bytes   int
	mirrors []backend.Memory
	current []bool
}

// OpenSeveral starts some GPUs as one device. An empty precision means the default of the first.
func OpenSeveral(ordinals []int, precision backend.Precision) (backend.Backend, error) {
	s := &several{allocations: map[backend.Memory]*mirrored{}}
	for _, ordinal := range ordinals {
		g, err := open(ordinal, precision)
		if err == nil {
			s.gpus = append(s.gpus, g)
			precision = g.info.Precision
			err = s.connect(g)
		}
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *several) connect(added *gpu) error {
	err := added.do("starting", func() error {
		mark, err := cu.MakeEvent(cu.DisableTiming)
		if err == nil {
			s.marks = append(s.marks, mark)
		}
		return err
	})
	for _, other := range s.gpus[:len(s.gpus)-1] {
		err = cmp.Or(err, s.allowPeer(added, other), s.allowPeer(other, added))
	}
	return err
}

// allowPeer lets copies go straight from card to card. Without it the driver stages them in host memory.
func (s *several) allowPeer(g, peer *gpu) error {
	return g.do("reaching "+peer.info.Name, func() error {
		can, err := g.device.CanAccessPeer(peer.device)
		s.staged = s.staged || can == 0
		if err != nil || can == 0 {
			return err
		}
		if err := peer.context.EnablePeerAccess(0); !errors.Is(err, cu.PeerAccessAlreadyEnabled) {
			return err
		}
		return nil
	})
}

func (s *several) Info() backend.Info {
	info := s.gpus[0].Info()
	for _, g := range s.gpus[1:] {
		info.Name += "," + g.info.Name
		info.Warnings = append(info.Warnings, g.info.Warnings...)
		if !strings.Contains(info.Description, g.info.Description) {
			info.Description += "; " + g.info.Description
		}
	}
	info.Description += map[bool]string{false: "; peer copies", true: "; copies staged through the host"}[s.staged]
	return info
}

func (s *several) Peak() (total float64) {
	for _, g := range s.gpus {
		total += g.peak
	}
	return total
}

func (s *several) Alloc(bytes int) (backend.Memory, error) {
	memory, err := s.gpus[0].Alloc(bytes)
	if err == nil {
		m := &mirrored{bytes, make([]backend.Memory, len(s.gpus)), make([]bool, len(s.gpus))}
		m.mirrors[0], m.current[0], s.allocations[memory] = memory, true, m
	}
	return memory, err
}

// mirror gives a GPU's copy of an allocation, which is out of date if it is new.
func (s *several) mirror(m *mirrored, gpu int) (_ backend.Memory, err error) {
	if m.mirrors[gpu] == 0 {
		m.mirrors[gpu], err = s.gpus[gpu].Alloc(m.bytes)
	}
	return m.mirrors[gpu], err
}

// Free can fail only once a context has, which the next call reports.
func (s *several) Free(memory backend.Memory) {
	_ = s.Wait() // one GPU may still be copying into another's mirror
	if m := s.allocations[memory]; m != nil {
		for gpu, mirror := range m.mirrors {
			if mirror != 0 {
				s.gpus[gpu].Free(mirror)
			}
		}
	}
	delete(s.allocations, memory)
}

func (s *several) Write(dst backend.Buffer, src []byte) (err error) {
	m := s.allocations[dst.Memory]
	for gpu, current := range m.current {
		dst.Memory = m.mirrors[gpu]
		if current {
			err = cmp.Or(err, s.gpus[gpu].Write(dst, src))
		}
	}
	return err
}

func (s *several) Read(dst []byte, src backend.Buffer) error {
	m := s.allocations[src.Memory]
	gpu := slices.Index(m.current, true)
	src.Memory = m.mirrors[gpu]
	return s.gpus[gpu].Read(dst, src)
}

// send queues a copy on the stream of the GPU that has the data.
func (s *several) send(from, to int, dst, src uint64, bytes int) error {
	sender, receiver := s.gpus[from], s.gpus[to]
	return sender.do("copying to another GPU", func() error {
		return cu.MemcpyPeerAsync(cu.DevicePtr(dst), receiver.context, cu.DevicePtr(src), sender.context, int64(bytes), sender.stream)
	})
}

func (g *gpu) record(event cu.Event) error {
	return g.do("signalling another GPU", func() error { return event.Record(g.stream) })
}

func (g *gpu) await(event cu.Event) error {
	return g.do("waiting for another GPU", func() error { return g.stream.Wait(event, 0) })
}

// meet has each GPU wait for all that the others have been given so far.
func (s *several) meet() (err error) {
	for i, g := range s.gpus {
		err = cmp.Or(err, g.record(s.marks[i]))
	}
	for i, g := range s.gpus {
		for other, mark := range s.marks {
			if other != i {
				err = cmp.Or(err, g.await(mark))
			}
		}
	}
	return err
}

func (s *several) Wait() (err error) {
	for _, g := range s.gpus {
		err = cmp.Or(err, g.Wait())
	}
	return err
}

func (s *several) Close() error {
	err := s.Wait()
	for i, mark := range s.marks {
		err = cmp.Or(err, s.gpus[i].do("closing", func() error { return cu.DestroyEvent(&mark) }))
	}
	for _, g := range s.gpus {
		err = cmp.Or(err, g.Close())
	}
	return err
}
