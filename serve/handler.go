package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
)

// Limits bound the requests to a handler. A field that is not positive has its default.
type Limits struct {
	// Body is the most bytes of a request, and of its answer; by default 16 MiB.
	Body int
	// Queue is the most requests that are in progress or waiting; by default 256.
	Queue int
	// Timeout is the longest that a request may take, to the end of its answer; by default a minute.
	Timeout time.Duration
	// Program is the most bytes of intermediate values that an imported model keeps for each core; by default
	// 1 GiB. Unlike a trained model's, they grow with the dimensions that a request chooses.
	Program int
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Body:    cmp.Or(max(0, l.Body), 16<<20),
		Queue:   cmp.Or(max(0, l.Queue), 256),
		Timeout: cmp.Or(max(0, l.Timeout), time.Minute),
		Program: cmp.Or(max(0, l.Program), 1<<30),
	}
}

// The limits that do not vary.
const (
	maxItems  = 1024 // rows, lines, items, series or users in a request
	maxPixels = 25_000_000
	// maxMessageBytes cuts a message that quotes a long input.
	maxMessageBytes = 2000
	// bufferedBodies is how many of the largest bodies are held at once, and as many answers.
	bufferedBodies = 8
)

type handler struct {
	*Model
	limits          Limits
	places          *semaphore.Weighted
	bodies, answers *semaphore.Weighted // bytes
}

// NewHandler answers POST /predict and /generate, and GET /info and /healthz, as "origo serve" does.
// It sets the deadlines of a request's body and answer. Those of headers and of idle
// connections are the [http.Server]'s to set.
func NewHandler(m *Model, limits Limits) http.Handler {
	limits = limits.withDefaults()
	buffers := bufferedBodies * int64(limits.Body)
	h := &handler{
		Model: m, limits: limits, places: semaphore.NewWeighted(int64(limits.Queue)),
		bodies: semaphore.NewWeighted(buffers), answers: semaphore.NewWeighted(buffers),
	}
	routes := map[string]http.Handler{
		"POST /predict":  h.admitting(limits.Body, h.predict),
		"POST /generate": h.admitting(min(limits.Body, maxPromptBytes), h.generate),
		"GET /info":      constant(h.describe()),
		"GET /healthz":   constant(map[string]string{"status": "ok"}),
	}
	mux := http.NewServeMux()
	for pattern, route := range routes {
		mux.Handle(pattern, route)
		method, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, path+" takes "+method)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, "there is no such route: use POST /predict, POST /generate, GET /info or GET /healthz")
	})
	return mux
}

func constant[T any](value T) http.HandlerFunc {
	body := append(readout.Marshal(value), '\n')
	return func(w http.ResponseWriter, _ *http.Request) {
		client, cancel := newClient(context.Background(), w, maxStall)
		defer cancel()
		w.Header().Set("Content-Type", "application/json")
		_, _ = client.Write(body) // only the client could hear of a failure
	}
}

var (
	errBusy     = errors.New("the server is busy: try again")
	errSlowBody = errors.New("the body came too slowly")
)

// A route answers a body. If it fails before it writes, the error is the answer.
type route func(c *client, body []byte) error

// admitting gives a route a place in the queue, a time limit, and a body of at most so many bytes.
func (h *handler) admitting(maxBody int, answer route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, cancel := newClient(r.Context(), w, h.limits.Timeout)
		defer cancel()
		err := h.admit(c, r, maxBody, answer)
		if err == nil {
			return
		}
		if c.isAnswered {
			// The status has gone, so only a broken connection can say that the rest is missing.
			panic(http.ErrAbortHandler)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("the request was not done in %v: %w", h.limits.Timeout, err)
		}
		refuse(w, statusOf(err), err.Error())
	}
}

func (h *handler) admit(c *client, r *http.Request, maxBody int, answer route) error {
	// Until the body has been read, a refusal must not wait for it.
	c.w.Header().Set("Connection", "close")
	if r.ContentLength > int64(maxBody) {
		return tooLarge("the body", maxBody)
	}
	if !h.places.TryAcquire(1) {
		return errBusy
	}
	defer h.places.Release(1)
	buffer := lease{from: h.bodies}
	defer buffer.end()
	body, err := c.readBody(r, maxBody, &buffer)
	if err != nil {
		return err
	}
	c.w.Header().Del("Connection")
	return answer(c, body)
}

func statusOf(err error) int {
	_, isOverLimit := errors.AsType[limitError](err)
	switch {
	case isOverLimit, errors.Is(err, engine.ErrProgramLimit):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errSlowBody):
		return http.StatusRequestTimeout
	case errors.Is(err, errBusy), errors.Is(err, errClosed), errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	case fault.IsInput(err):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func refuse(w http.ResponseWriter, status int, message string) {
	client, cancel := newClient(context.Background(), w, maxStall)
	defer cancel()
	// After the answer, the server reads what is left of a body.
	_ = client.connection.SetReadDeadline(client.deadline())
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(client).Encode(map[string]string{"error": truncated(message, maxMessageBytes)}) // only the client could hear of a failure
}
