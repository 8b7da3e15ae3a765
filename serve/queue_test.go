package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// busy opens a model, and takes all of its nets until free is called. Requests then wait.
func busy(t *testing.T, run string) (m *Model, free func()) {
	cpu := testdevice.CPU(t, 1)
	net, err := engine.Load(cpu, "../testdata/"+run+"/finished")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(net.Close)
	m, err = New(net, cpu)
	if err != nil {
		t.Fatal(err)
	}
	var taken []*engine.Net
	for range cap(m.idle) {
		taken = append(taken, <-m.idle)
	}
	free = sync.OnceFunc(func() {
		for _, worker := range taken {
			m.idle <- worker
		}
	})
	t.Cleanup(func() {
		free()
		_ = m.Close()
	})
	return m, free
}

// An outcome has the code 0 until its request has been answered.
type outcome = *atomic.Pointer[httptest.ResponseRecorder]

// begin posts a body, and returns once the request has been answered or is waiting.
func begin(ctx context.Context, h http.Handler, body string) outcome {
	var result atomic.Pointer[httptest.ResponseRecorder]
	result.Store(&httptest.ResponseRecorder{})
	go func() {
		response := httptest.NewRecorder()
		h.ServeHTTP(response, httptest.NewRequestWithContext(ctx, "POST", "/predict", strings.NewReader(body)))
		result.Store(response)
	}()
	synctest.Wait()
	return &result
}

func trips(distances ...string) string {
	var rows []string
	for _, km := range distances {
		rows = append(rows, `{"day": "2024-01-09", "zone": "C", "km": `+km+"}")
	}
	return `{"rows": [` + strings.Join(rows, ",") + "]}"
}

func numbersOf(t *testing.T, result outcome) (numbers []float64) {
	response := result.Load()
	var got struct {
		Predictions []struct {
			Probabilities map[string]float64
			Rating        float64
		}
	}
	if err := json.Unmarshal(response.Body.Bytes(), &got); err != nil || len(got.Predictions) == 0 {
		t.Fatalf("got %d %s", response.Code, response.Body)
	}
	for _, p := range got.Predictions {
		numbers = append(numbers, p.Probabilities["late"]+p.Probabilities["pos"]+p.Rating)
	}
	return numbers
}

func TestWaitingRequestsShareABatchAndKeepTheirAnswers(t *testing.T) {
	rated := func(item string, rating int) string {
		return fmt.Sprintf(`{"rows": [{"user": "u", "item": %q, "rating": %d}]}`, item, rating)
	}
	for run, bodies := range map[string][]string{
		"table":   {trips(`"far"`), trips("1", "9"), trips("3e38"), trips("4.5"), trips("null", "2", "7")},
		"lines":   {`{"lines": [""]}`, `{"lines": ["dull"]}`, `{"lines": ["the fine warm clever film", "a tale"]}`, `{"lines": ["the play"]}`},
		"ratings": {rated("i0", 9), rated("i0", 1), rated("i4", 5), rated("i9", 3)},
	} {
		synctest.Test(t, func(t *testing.T) {
			m, free := busy(t, "format2/runs/"+run)
			h := NewHandler(m, Limits{})
			var together []outcome
			for _, body := range bodies {
				together = append(together, begin(t.Context(), h, body))
			}
			if together[0].Load().Code != http.StatusBadRequest {
				t.Errorf("%s: the bad request gave %d", run, together[0].Load().Code)
			}
			batch := batchOf(<-m.waiting, m.waiting)
			if len(batch) != len(bodies)-1 {
				t.Errorf("%s: the batch has %d requests", run, len(batch))
			}
			runBatch(m.net, batch)
			synctest.Wait()

			free()
			for i := 1; i < len(bodies); i++ {
				got, want := numbersOf(t, together[i]), numbersOf(t, begin(t.Context(), h, bodies[i]))
				for j := range want {
					if len(got) != len(want) || !(math.Abs(got[j]-want[j]) < 1e-5) {
						t.Fatalf("%s gave %v in a batch, and %v alone", bodies[i], got, want)
					}
				}
			}
		})
	}
}

func TestAModelThatMayMixItemsSharesNoBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, free := busy(t, "format1/runs/table")
		response := begin(t.Context(), NewHandler(m, Limits{}), trips("1"))
		select {
		case <-m.waiting:
			t.Fatal("the request offered to join a batch")
		default:
		}
		free()
		synctest.Wait()
		numbersOf(t, response)
	})
}

func TestTheQueueIsBoundedInLengthBytesAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, free := busy(t, "format2/runs/table")
		const largest = 1 << 20
		h := NewHandler(m, Limits{Queue: bufferedBodies + 1, Body: largest, Timeout: time.Second})
		large := trips("1") + strings.Repeat(" ", largest-100)
		want := func(what string, result outcome, status int) {
			t.Helper()
			response := result.Load()
			if response.Code != status {
				t.Errorf("%s gave %d %s, want %d", what, response.Code, response.Body, status)
			}
		}
		const waits = 0
		for range bufferedBodies {
			want("a large body", begin(t.Context(), h, large), waits)
		}
		want("a large body too many", begin(t.Context(), h, large), http.StatusServiceUnavailable)

		ctx, leave := context.WithCancel(t.Context())
		want("a small body", begin(ctx, h, trips("1")), waits)
		want("a request too many", begin(t.Context(), h, trips("1")), http.StatusServiceUnavailable)
		leave()
		synctest.Wait()
		last := begin(t.Context(), h, trips("1"))
		want("a request after a client left", last, waits)

		time.Sleep(time.Second)
		synctest.Wait()
		want("a request that waited too long", last, http.StatusServiceUnavailable)
		free()
		want("a later request", begin(t.Context(), h, large), http.StatusOK)
	})
}
