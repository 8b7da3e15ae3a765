package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/serve"
)

type serveCommand struct {
	trained
	Listen     string        `help:"The address to listen on. The server has no authentication, and :8080 opens it to the network." default:"127.0.0.1:8080" placeholder:"HOST:PORT"`
	MaxBody    int           `help:"The largest body of a request or an answer, in MiB." default:"16"`
	MaxProgram int           `help:"The most memory for an ONNX model's intermediate values, in MiB a core." default:"1024"`
	Queue      int           `help:"The most requests in progress or waiting." default:"256"`
	Timeout    time.Duration `help:"The longest that a request may take." default:"1m"`
}

func (c *serveCommand) Run(s *shell) error {
	const most = 1 << 20
	if min(c.MaxBody, c.MaxProgram, c.Queue) < 1 || max(c.MaxBody, c.MaxProgram, c.Queue) > most || c.Timeout <= 0 {
		return fault.Inputf("--max-body, --max-program and --queue must be from 1 to %d, and --timeout positive", most)
	}
	return c.withLoaded(s, loadAny, func(net *engine.Net, d *device.Device) error {
		if c.Threads > 0 {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.Threads))
		}
		model, err := serve.New(net, d)
		if err != nil {
			return err
		}
		err = c.serve(s, model)
		return errors.Join(err, model.Close())
	})
}

// serve answers until a signal comes, and then finishes the requests that have begun.
func (c *serveCommand) serve(s *shell, model *serve.Model) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fault.Inputf("%w: give another address with --listen HOST:PORT", err)
	}
	server := &http.Server{
		Handler:           serve.NewHandler(model, serve.Limits{Body: c.MaxBody << 20, Queue: c.Queue, Timeout: c.Timeout, Program: c.MaxProgram << 20}),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       c.Timeout, // for a body that no route reads
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    16 << 10,
		ConnState:         limitConnections(int64(c.Queue) + spareConnections),
		ErrorLog:          log.New(s.stderr, "origo: ", 0),
	}
	signalled, stop := untilSignal(s)
	defer stop()
	s.notef("serving %s on http://%s", model.Info().Name, listener.Addr())
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-signalled.Done():
	}

	s.notef("finishing the requests in progress")
	const grace = 15 * time.Second // for a last batch, and the refusal of a request whose time is up
	ctx, cancel := context.WithTimeout(context.Background(), c.Timeout+grace)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return errors.Join(fmt.Errorf("some requests were cut off: %w", err), server.Close())
	}
	return nil
}

// spareConnections are those beyond the queue: idle, or being refused.
const spareConnections = 2048

// limitConnections closes each new connection beyond so many, since even an idle one takes memory.
func limitConnections(limit int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(connection net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			count := open.Add(1)
			if count > limit {
				_ = connection.Close() // the server then finds it closed, and says so here
			}
		case http.StateClosed:
			open.Add(-1)
		}
	}
}
