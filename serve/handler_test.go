package serve_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/readout"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models"
	"github.com/origo/origo/onnx"
	"github.com/origo/origo/serve"
)

const fixtures = "../testdata/format1/"

func fixture(name string) string { return string(must(os.ReadFile(fixtures + name))) }

func handlerOf(t *testing.T, path string, limits serve.Limits) http.Handler {
	d := testdevice.Open(t)
	load := engine.Load
	if strings.HasSuffix(path, ".onnx") {
		load = onnx.Load
	}
	net := must(load(d, path))
	m := must(serve.New(net, d))
	t.Cleanup(func() {
		must(0, m.Close())
		net.Close()
	})
	return serve.NewHandler(m, limits)
}

func finished(kind string) string { return fixtures + "runs/" + kind + "/finished" }

func post(h http.Handler, path, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequest("POST", path, strings.NewReader(body)))
	return response
}

type entry struct {
	Prediction    json.RawMessage
	Probabilities map[string]float64
	Rating        float64
}

func predictions(t *testing.T, h http.Handler, body string) []entry {
	t.Helper()
	response := post(h, "/predict", body)
	var answer struct{ Predictions []entry }
	if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil || response.Code != http.StatusOK {
		t.Fatalf("%.100s gave %d %s", body, response.Code, response.Body)
	}
	return answer.Predictions
}

// agree compares texts exactly, and numbers within a GPU's rounding.
func agree(got, want string) bool {
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	return got == want || errX == nil && errY == nil && math.Abs(x-y) < 2e-3*max(1, math.Abs(y))
}

// objects turns a CSV file into a list of rows.
func objects(file string) string {
	records := must(csv.NewReader(strings.NewReader(file)).ReadAll())
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return string(must(json.Marshal(rows)))
}

func TestEachKindAnswersAsTheFirstReleasesCommandDid(t *testing.T) {
	sales := fixture("runs/sales.csv")
	var sold []string
	for _, record := range must(csv.NewReader(strings.NewReader(sales)).ReadAll())[1:] {
		sold = append(sold, record[1])
	}
	allTrips := objects(strings.NewReplacer(",", ".", ";", ",").Replace(fixture("runs/trips.csv")))
	for _, c := range []struct{ kind, body string }{
		{"table", `{"rows": ` + allTrips + "}"},
		// The training file had decimal commas, and a number in JSON has a point all the same.
		{"table", "\uFEFF" + ` {"rows": [{"day": "2024-01-09", "km": 7.700, "zone": "C"}, {"zone": "B", "km": "5,7", "day": "2024-01-21"}]}`},
		{"lines", `{"lines": ["the dull song", "the fine play"]}`},
		{"pairs", `{"lines": ["bcab", "cba", "ccbc"]}`},
		{"text", fmt.Sprintf(`{"lines": [%q]}`, fixture("runs/round.txt"))},
		{"series", sales},
		{"series", fmt.Sprintf(`{"series": %q}`, sales)},
		{"series", `{"series": ` + objects(sales) + "}"},
		{"series", `{"series": [` + strings.Join(sold, ",") + "]}"},
		{"ratings", `{"top": 2, "rows": ` + objects(fixture("runs/stars.csv")) + "}"},
		{"", fixture("image.png")},
	} {
		path, wanted := finished(c.kind), "runs/"+c.kind+"/predict.want.csv"
		if c.kind == "" {
			path, wanted = fixtures+"images.safetensors", "images.want.csv"
		}
		want := must(csv.NewReader(strings.NewReader(fixture(wanted))).ReadAll())
		got := predictions(t, handlerOf(t, path, serve.Limits{}), c.body)
		if len(got) == 0 || len(c.body) > 200 && len(got) != len(want)-1 {
			t.Errorf("%s: got %d predictions of %d", c.kind, len(got), len(want)-1)
		}
		for i, e := range got {
			cells := map[string]string{"prediction": strings.Trim(string(e.Prediction), `"`), "rating": fmt.Sprint(e.Rating), "step": "1"}
			for class, p := range e.Probabilities {
				cells["p_"+class] = fmt.Sprint(p)
			}
			for j, column := range want[0][1:] {
				if !agree(cells[column], want[i+1][j+1]) {
					t.Errorf("%s: prediction %d is %v, want %v", c.kind, i, cells, want[i+1])
				}
			}
		}
	}
}

func TestNamedInputsAndONNX(t *testing.T) {
	fields := []data.Field{{Name: "price", DType: "float32", Shape: []int{2}}, {Name: "id", DType: "int32"}}
	model := engine.Model{Predict: func(in engine.Value) engine.Value {
		return engine.Record(engine.Fields{"doubled": in.Field("price").Scale(2), "order": in.Field("id")})
	}}
	net := must(engine.NewNet(testdevice.CPU(t, 1), model, must(data.FromArrays(fields, order(0, 0))), engine.Options{}))
	defer net.Close()
	saved, exported := filepath.Join(t.TempDir(), "m.safetensors"), filepath.Join(t.TempDir(), "m.onnx")
	var file bytes.Buffer
	must(0, net.Save(saved))
	must(0, net.ExportONNX(&file))
	must(0, os.WriteFile(exported, file.Bytes(), 0o644))

	limited := handlerOf(t, exported, serve.Limits{Program: 4000})
	// 80 and 90 items fit one at a time, so the older program must make way.
	for _, count := range []int{80, 90, 80, 1000, 1} {
		got := post(limited, "/predict", fmt.Sprintf(`{"inputs": {"price": [%s[1,2]], "id": [%s1]}}`, strings.Repeat("[1,2],", count-1), strings.Repeat("1,", count-1)))
		if count == 1000 && got.Code != http.StatusRequestEntityTooLarge || count < 1000 && strings.Count(got.Body.String(), "[2,4]") != count {
			t.Errorf("%d items gave %d %.200s", count, got.Code, got.Body)
		}
	}

	const empty = `{"inputs": {"price": [], "id": []}}`
	wantAnswer(t, limited, empty, 200, `{"doubled":[],"order":[]}`)
	wantAnswer(t, handlerOf(t, saved, serve.Limits{}), empty, 400, "empty list")

	for path, want := range map[string]string{
		saved:    `[{"prediction":{"doubled":[3,4],"order":1073741825}},{"prediction":{"doubled":[-6,80],"order":7}}]`,
		exported: `[{"prediction":{"doubled":[[3,4],[-6,80]],"order":[1073741825,7]}}]`,
	} {
		h := handlerOf(t, path, serve.Limits{})
		got := post(h, "/predict", `{"inputs": {"price": [[1.5, 2], [ -3,4e1 ]], "id": [1073741825, 7]}}`).Body.String()
		if got != `{"predictions":`+want+"}\n" {
			t.Errorf("got %s, want %s", got, want)
		}
		for _, bad := range []string{
			`[[1, 2]], "id": [1.5]`, `[[1, 2]], "id": [1e12]`, `[[1, 2]], "id": [1], "id": [2]`, `[[1, 2]], "id": [1], "more": [1]`, `[[1, 2]], "id": 1`,
			`[[1, 2]]`, `[[1, 2, 3]], "id": [1]`, `[[1, 2], [3]], "id": [1, 2]`, `[[1, 2], 3], "id": [1, 2]`, `[[1, [2]]], "id": [1]`, `[[1, "2"]], "id": [1]`,
			`[[1, null]], "id": [1]`, `[[1, 1e39]], "id": [1]`, `[[1, {"a": 1}]], "id": [1]`, `[[], [1, 2]], "id": [1, 2]`, `[[[[[[[[[[1]]]]]]]]]], "id": [1]`,
		} {
			if got := post(h, "/predict", `{"inputs": {"price": `+bad+"}}"); got.Code != http.StatusBadRequest {
				t.Errorf("%s: %s gave %d %s", filepath.Base(path), bad, got.Code, got.Body)
			}
		}
	}
}

func TestGenerationGivesWhatSamplingDoes(t *testing.T) {
	sample := func(path string, opts models.SampleOptions) engine.Figure {
		net := must(engine.Load(testdevice.Open(t), path))
		defer net.Close()
		return must(models.Sample(net, opts))
	}
	text := sample(finished("text"), models.SampleOptions{Prompt: "row", Count: 30, Temperature: 0.8, TopK: 5, Seed: 3}).Text
	got := post(handlerOf(t, finished("text"), serve.Limits{}), "/generate", `{"prompt": "row", "count": 30, "top_k": 5, "seed": 3}`)
	if got.Body.String() != text || len(text) != 30 || !got.Flushed {
		t.Errorf("got %q, want %q", got.Body, text)
	}

	const rbm = fixtures + "generative/rbm.safetensors"
	var sheet bytes.Buffer
	must(0, png.Encode(&sheet, readout.ContactSheet(sample(rbm, models.SampleOptions{Count: 4, Steps: 3, Seed: 1}).Images)))
	got = post(handlerOf(t, rbm, serve.Limits{}), "/generate", `{"count": 4, "steps": 3}`)
	if !bytes.Equal(got.Body.Bytes(), sheet.Bytes()) || got.Header().Get("Content-Type") != "image/png" {
		t.Errorf("got %d %q", got.Code, got.Body)
	}
	got = post(handlerOf(t, rbm, serve.Limits{Timeout: 20 * time.Millisecond}), "/generate", `{"steps": 1000000000000}`)
	if got.Code != http.StatusServiceUnavailable {
		t.Errorf("an endless chain gave %d %q", got.Code, got.Body)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	image.RegisterFormat("huge", "a huge image", nil, func(io.Reader) (image.Config, error) { return image.Config{Width: 5001, Height: 5000}, nil })
	const row = `{"day": "2024-01-09", "km": 1, "zone": "C"}`
	rows := func(count int) string {
		return `{"rows": [` + strings.Join(slices.Repeat([]string{row}, count), ",") + "]}"
	}
	for _, c := range []struct {
		kind, path, body string
		status           int
		want             string
	}{
		{"table", "", `{"rows": [` + row + `, {"day": "", "km": "far", "zone": ""}]}`, 400, `rows[1]: column "km"`},
		{"table", "", `{"rows": [{"km": 1, "km": 2}]}`, 400, "twice"},
		{"table", "", `{"rows": [[1]]}`, 400, "must be an object"},
		{"table", "", `{"rows": null}`, 400, "must be a list"},
		{"table", "", `{"row": []}`, 400, `unknown field "row"`},
		{"table", "", `{"rows": [`, 400, "EOF"},
		{"table", "", rows(1) + rows(1), 400, "one object"},
		{"table", "", "{\"rows\": [{\"zone\": \"\xe9\"}]}", 400, "UTF-8"},
		{"table", "", `{"lines": ["a"]}`, 400, `{"rows"`},
		{"table", "", `{"rows": [], "inputs": []}`, 400, "only one"},
		{"table", "", rows(1025), 413, "over 1024 rows"},
		{"table", "", rows(1024), 413, "the answer"},
		{"table", "", rows(2000), 413, "the body"},
		{"table", "/generate", "", 400, "not a generative model"},
		{"table", "/info", "", 405, "GET"},
		{"table", "/", "", 404, "/predict"},
		{"images", "", "a huge image", 413, "pixels"},
		{"images", "", fixture("image.png")[:60], 400, "image"},
		{"series", "", `{"series": [{"sold": 1}, {"bought": 2}]}`, 400, "series[1] has the columns"},
		{"ratings", "", `{"top": 0, "rows": "user,item,rating"}`, 400, "top"},
		{"text", "/generate", `{"count": 100000}`, 413, "count"},
		{"text", "/generate", `{"prompt": "é"}`, 400, "é"},
	} {
		response := post(handlerOf(t, finished(c.kind), serve.Limits{Body: 60_000}), cmp.Or(c.path, "/predict"), c.body)
		var got struct{ Error string }
		if json.Unmarshal(response.Body.Bytes(), &got) != nil || response.Code != c.status || !strings.Contains(got.Error, c.want) {
			t.Errorf("%.60s gave %d %.200s, want %d and %q", c.body, response.Code, response.Body, c.status, c.want)
		}
	}
}

// send writes some of a request to a server, and reads the start of its answer.
func send(t *testing.T, server *httptest.Server, header, body string) *http.Response {
	connection := must(net.Dial("tcp", server.Listener.Addr().String()))
	t.Cleanup(func() { _ = connection.Close() })
	must(0, connection.SetDeadline(time.Now().Add(8*time.Second)))
	must(io.WriteString(connection, "POST /predict HTTP/1.1\r\nHost: test\r\n"+header+"\r\n\r\n"+body))
	return must(http.ReadResponse(bufio.NewReader(connection), nil))
}

func TestNoBodyIsAwaitedBeyondTheLimits(t *testing.T) {
	server := httptest.NewServer(handlerOf(t, finished("lines"), serve.Limits{Body: 1000, Queue: 1, Timeout: 300 * time.Millisecond}))
	t.Cleanup(server.Close)
	for _, c := range []struct {
		header, body string
		status       int
	}{
		{"Content-Length: 1001", "", 413},
		{"Content-Length: 100", "{", 408},
		{"Transfer-Encoding: chunked", "400\r\n" + strings.Repeat(" ", 0x400) + "\r\n", 413},
		{"Transfer-Encoding: chunked", "2\r\n{}\r\n0\r\n\r\n", 400},
	} {
		if got := send(t, server, c.header, c.body).StatusCode; got != c.status {
			t.Errorf("%s gave %d, want %d", c.header, got, c.status)
		}
	}
}

// A failingWriter is a client that leaves after the first piece of an answer.
type failingWriter struct {
	*httptest.ResponseRecorder
	writes int
}

func (w *failingWriter) Write(p []byte) (int, error) {
	w.writes++
	if w.writes > 1 {
		return 0, io.ErrClosedPipe
	}
	return w.ResponseRecorder.Write(p)
}

func TestAStreamStopsWhenItsClientLeaves(t *testing.T) {
	h := handlerOf(t, finished("text"), serve.Limits{Queue: 1})
	w := &failingWriter{ResponseRecorder: httptest.NewRecorder()}
	defer func() {
		if cause := recover(); cause != http.ErrAbortHandler || w.writes != 2 || w.Body.Len() != 1 {
			t.Errorf("after %d writes of %q it ended with %v", w.writes, w.Body, cause)
		}
		predictions(t, h, `{"lines": ["row"]}`)
	}()
	h.ServeHTTP(w, httptest.NewRequest("POST", "/generate", nil))
}
