package serve

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/origo/origo/internal/fault"
)

// maxStall is the longest that a client may send nothing, or take to accept pieceBytes.
const (
	maxStall   = 10 * time.Second
	pieceBytes = 64 << 10
)

// A client is the far end of a request. Reads and writes fail if it stalls, or its time is up.
// A ResponseWriter that is no connection, such as a test's, has no deadlines and needs none.
type client struct {
	// ctx ends when the time is up, or the client goes away.
	ctx        context.Context
	w          http.ResponseWriter
	connection *http.ResponseController
	isAnswered bool
}

func newClient(parent context.Context, w http.ResponseWriter, timeout time.Duration) (*client, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(parent, timeout)
	c := &client{ctx: ctx, w: w, connection: http.NewResponseController(w)}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	return c, cancel
}

func (c *client) deadline() time.Time {
	end, _ := c.ctx.Deadline()
	return slices.MinFunc([]time.Time{end, time.Now().Add(maxStall)}, time.Time.Compare)
}

func (c *client) Write(p []byte) (written int, err error) {
	c.isAnswered = true
	for piece := range slices.Chunk(p, pieceBytes) {
		_ = c.connection.SetWriteDeadline(c.deadline())
		n, err := c.w.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// timedBody renews the deadline before each read.
type timedBody struct {
	*client
	io.ReadCloser
}

func (b timedBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(b.deadline())
	return b.ReadCloser.Read(p)
}

// readBody takes the room for a whole body before it reads any, so that one that is begun can be finished.
func (c *client) readBody(r *http.Request, limit int, buffer *lease) ([]byte, error) {
	size := int(r.ContentLength)
	if size < 0 {
		size = limit
	}
	if err := buffer.resize(size); err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, max(0, r.ContentLength)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(c.w, timedBody{c, r.Body}, int64(size)))
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge:
		return nil, tooLarge("the body", limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, errSlowBody
	case err != nil:
		return nil, fault.Inputf("the body: %w", err)
	}
	// The server now reads only to notice a client that leaves, and a deadline would look like that.
	_ = c.connection.SetReadDeadline(time.Time{})
	return body.Bytes(), buffer.resize(body.Len())
}

// A lease is a request's share of the memory for bodies, or of that for answers.
// Its first pieceBytes are free, so that large requests cannot shut out small ones.
type lease struct {
	from *semaphore.Weighted
	held int64
}

// resize never waits.
func (l *lease) resize(bytes int) error {
	share := int64(max(0, bytes-pieceBytes))
	if share <= l.held {
		l.from.Release(l.held - share)
	} else if !l.from.TryAcquire(share - l.held) {
		return errBusy
	}
	l.held = share
	return nil
}

func (l *lease) end() { l.from.Release(l.held) }
