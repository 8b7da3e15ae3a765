//go:build cuda

package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/origo/origo/device/internal/cuda/driver"
	"github.com/origo/origo/internal/backend"
)

const (
	// The ring holds two batches of 128 full-size images, with a segment to spare.
	segments     = 8
	segmentBytes = 8 << 20
	stagingBytes = segments * segmentBytes

	// A write of this size crosses the bus in about the time that a second copy takes to start.
	largestDirectWrite = 64 << 10
)

// staging carries writes and reads through a ring of pinned memory. The host waits
// only when it is a whole ring ahead of the GPU.
//
// Earlier steps may still be reading a write's destination. So a large write crosses the
// bus on a stream of its own, into the same part of a second ring on the device, and only
// the quick copy from there waits its turn among the steps.
type staging struct {
	host []byte
	next int // where in the rings the next write goes
	// drained says, for each segment, when the GPU is done with it in both rings.
	drained [segments]cu.Event

	// device is allocated by the first large write. If there is no room, all writes stay direct.
	device  cu.DevicePtr
	noRoom  bool
	uploads cu.Stream
	arrived cu.Event
}

func (s *staging) open() (err error) {
	s.host, err = driver.AllocPinned(stagingBytes)
	if err != nil {
		return fmt.Errorf("pinning %d MiB of host memory: %w", stagingBytes>>20, err)
	}
	for _, event := range s.events() {
		*event, err = cu.MakeEvent(cu.DisableTiming)
		if err != nil {
			return err
		}
	}
	s.uploads, err = cu.MakeStream(cu.NonBlocking)
	return err
}

func (s *staging) events() []*cu.Event {
	events := []*cu.Event{&s.arrived}
	for i := range s.drained {
		events = append(events, &s.drained[i])
	}
	return events
}

// send writes data to a device address, after what the stream holds so far.
func (s *staging) send(address uint64, data []byte, stream cu.Stream) error {
	staged := len(data) > largestDirectWrite
	if staged {
		if err := s.reserveDevice(); err != nil {
			return err
		}
	}
	for len(data) > 0 {
		n := copy(s.host[s.next:(s.next/segmentBytes+1)*segmentBytes], data)
		var err error
		if staged && !s.noRoom {
			err = s.copyByDeviceRing(cu.DevicePtr(address), n, stream)
		} else {
			err = s.copyFromHost(cu.DevicePtr(address), n, stream)
		}
		if err := cmp.Or(err, s.advance(n, stream)); err != nil {
			return err
		}
		address += uint64(n)
		data = data[n:]
	}
	return nil
}

func (s *staging) reserveDevice() (err error) {
	if s.device != 0 || s.noRoom {
		return nil
	}
	s.device, err = cu.MemAlloc(stagingBytes)
	s.noRoom = errors.Is(err, cu.OutOfMemory)
	if s.noRoom {
		return nil
	}
	return err
}

func (s *staging) copyFromHost(to cu.DevicePtr, bytes int, stream cu.Stream) error {
	return cu.MemcpyHtoDAsync(to, unsafe.Pointer(&s.host[s.next]), int64(bytes), stream)
}

func (s *staging) copyByDeviceRing(to cu.DevicePtr, bytes int, stream cu.Stream) error {
	staged := s.device + cu.DevicePtr(s.next)
	err := cmp.Or(s.copyFromHost(staged, bytes, s.uploads), s.arrived.Record(s.uploads), stream.Wait(s.arrived, 0))
	if err != nil {
		return err
	}
	return cu.MemcpyDtoDAsync(to, staged, int64(bytes), stream)
}

// advance moves past a write. On leaving a segment, it waits until the next is free.
func (s *staging) advance(bytes int, stream cu.Stream) error {
	segment := s.next / segmentBytes
	s.next += (bytes + backend.Alignment - 1) / backend.Alignment * backend.Alignment
	s.next %= stagingBytes
	if s.next/segmentBytes == segment {
		return nil
	}
	return cmp.Or(s.drained[segment].Record(stream), s.drained[s.next/segmentBytes].Synchronize())
}

// receive drains the stream, which leaves the whole ring free. The driver cannot
// have data itself: cgo refuses memory that is part of a struct with pointers.
func (s *staging) receive(data []byte, address uint64, stream cu.Stream) error {
	if err := stream.Synchronize(); err != nil {
		return err
	}
	for part := range slices.Chunk(data, len(s.host)) {
		if err := cu.MemcpyDtoH(unsafe.Pointer(&s.host[0]), cu.DevicePtr(address), int64(len(part))); err != nil {
			return err
		}
		address += uint64(copy(part, s.host))
	}
	return nil
}

// close releases as much as open and send have made.
func (s *staging) close() (err error) {
	if s.uploads != cu.NoStream {
		err = cmp.Or(s.uploads.Synchronize(), s.uploads.Destroy())
	}
	for _, event := range s.events() {
		if *event != (cu.Event{}) {
			err = cmp.Or(err, cu.DestroyEvent(event))
		}
	}
	if s.device != 0 {
		err = cmp.Or(err, cu.MemFree(s.device))
	}
	if s.host != nil {
		err = cmp.Or(err, cu.MemFreeHost(unsafe.Pointer(&s.host[0])))
	}
	return err
}
