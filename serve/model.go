package serve

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
)

// Model is a loaded model. Its methods are safe for concurrent use. On the CPU at most
// GOMAXPROCS calls compute at once, a core each, on one copy of the weights, and a lone call
// gets every core. Their decoded inputs share 512 MiB, and one that needs more is decoded
// alone. A call that waits for memory holds only the bytes that it was given.
type Model struct {
	info      engine.Info
	signature engine.Signature // of "predict"
	isBatched bool

	net      *engine.Net
	netInUse sync.Mutex
	// idle holds a fork of net for each core, or on a GPU net alone.
	idle chan *engine.Net
	// waiting has no buffer: its blocked senders are the queue from which a batch is taken.
	waiting chan *job

	memory   *semaphore.Weighted // bytes of decodingBudget
	decoders *semaphore.Weighted // one for each core

	closing sync.Once
	release func() error // of what the model opened for itself
}

// Load opens a model.safetensors, or the folder of a finished run, on the CPU.
func Load(path string) (*Model, error) {
	return open(func(cpu *device.Device) (*engine.Net, error) { return engine.Load(cpu, path) })
}

// LoadFS opens a model file in a file system, such as an [embed.FS].
func LoadFS(fsys fs.FS, name string) (*Model, error) {
	return open(func(cpu *device.Device) (*engine.Net, error) { return engine.LoadFS(cpu, fsys, name) })
}

func open(load func(*device.Device) (*engine.Net, error)) (*Model, error) {
	cpu, err := device.Open("cpu", device.Options{})
	if err != nil {
		return nil, err
	}
	net, err := load(cpu)
	if err != nil {
		return nil, errors.Join(err, cpu.Close())
	}
	release := func() error {
		net.Close()
		return cpu.Close()
	}
	m, err := New(net, cpu)
	if err != nil {
		return nil, errors.Join(err, release())
	}
	m.release = release
	return m, nil
}

// New serves a net that is on any device, such as one from [engine.Load] or onnx.Load.
// Nothing else may use the net or the device until the model is closed, which leaves both open.
func New(net *engine.Net, d *device.Device) (*Model, error) {
	cores := runtime.GOMAXPROCS(0)
	m := &Model{
		info: net.Info(), isBatched: net.KeepsItemsApart(), net: net, waiting: make(chan *job), release: func() error { return nil },
		memory: semaphore.NewWeighted(decodingBudget), decoders: semaphore.NewWeighted(int64(cores)),
	}
	m.signature, _ = net.Signature("predict")
	if d.Status().Name != "cpu" {
		m.idle = make(chan *engine.Net, 1)
		m.idle <- net
		return m, nil
	}
	m.idle = make(chan *engine.Net, cores)
	for range cores {
		fork, err := net.Fork()
		if err != nil {
			return nil, err
		}
		m.idle <- fork
	}
	return m, nil
}

// Info describes the model. Info().Schema.Classes names a classifier's outputs.
func (m *Model) Info() engine.Info { return m.info }

// Close waits for the calls in progress, and frees the model. Later calls fail.
func (m *Model) Close() (err error) {
	m.closing.Do(func() {
		for range cap(m.idle) {
			worker := <-m.idle
			if worker != m.net {
				worker.Close()
			}
		}
		close(m.idle)
		err = m.release()
	})
	return err
}

var errClosed = errors.New("the model is closed")

// with is withNet, after a wait for so many bytes of the budget.
func (m *Model) with(ctx context.Context, memory int64, use func(*engine.Net) error) error {
	return m.reserving(ctx, memory, func() error { return m.withNet(ctx, use) })
}

// withNet waits for a net, and lends it.
func (m *Model) withNet(ctx context.Context, use func(*engine.Net) error) error {
	select {
	case worker := <-m.idle:
		return m.lend(worker, use)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// lend uses what was received from idle, and puts it back.
func (m *Model) lend(worker *engine.Net, use func(*engine.Net) error) error {
	if worker == nil {
		return errClosed
	}
	defer func() { m.idle <- worker }()
	isAlone := len(m.idle) == cap(m.idle)-1
	if !isAlone || !m.netInUse.TryLock() {
		return use(worker)
	}
	// Unlike a fork, the net itself computes on all of its device's threads.
	defer m.netInUse.Unlock()
	return use(m.net)
}
