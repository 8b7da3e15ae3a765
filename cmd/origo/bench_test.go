package main

import (
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/bench"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/testkit/testset"
)

// Made-up figures for two devices, of which the second has no known peak.
var twoDevices = []timings{
	{device.Status{Name: "cpu"}, 200, []bench.Result{{Case: "gemm", MsPerStep: 12, GFLOPS: 100}, {Case: "lenet", MsPerStep: 3, GFLOPS: 10, AllocsPerStep: 1}}},
	{device.Status{Name: "cuda:0", Description: "<A&B>"}, 0, []bench.Result{{Case: "gemm", MsPerStep: 8, GFLOPS: 10000}, {Case: "lenet", MsPerStep: 0.03, GFLOPS: 1000}}},
}

func TestBenchSetsDevicesSideBySide(t *testing.T) {
	const want = `
case          cpu ms  GFLOP/s  of peak  allocs   cuda:0 ms  GFLOP/s  of peak  allocs  speed-up
gemm          12.000      100    50.0%       0       8.000    10000        -       0    100.0x
lenet          3.000       10     5.0%       1       0.030     1000        -       0    100.0x
`
	if got := "\n" + (&benchCommand{Cases: []string{"gemm", "lenet"}}).table(twoDevices); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestBenchChartPlacesEachRate(t *testing.T) {
	c := benchCommand{Cases: []string{"gemm", "lenet"}, Chart: filepath.Join(t.TempDir(), "rates.svg")}
	for count, want := range map[int][]string{1: {"50%", "5%"}, 2: {"33.33%", "0%", "100%", "66.67%"}} {
		if err := c.draw(twoDevices[:count]); err != nil {
			t.Fatal(err)
		}
		file, _ := os.ReadFile(c.Chart)
		var chart struct {
			Dots []struct {
				X string `xml:"cx,attr"`
			} `xml:"svg>g>circle"`
		}
		if err := xml.Unmarshal(file, &chart); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, dot := range chart.Dots {
			got = append(got, dot.X)
		}
		if !slices.Equal(got, want) || strings.Count(string(file), "dasharray") != 1 {
			t.Errorf("%d devices: dots at %v, want %v and one peak, in %s", count, got, want, file)
		}
	}
}

func TestBenchPrintsJSON(t *testing.T) {
	timing := parse[map[string]any](t, origo(t, "bench rbm-cd1 --device cpu --time 1ms --batch 7 --odd --json"))
	if timing["case"] != "rbm-cd1" || timing["device"] != "cpu" || timing["precision"] != "fp32" || timing["allocs_per_step"] == nil || len(timing) != 7 {
		t.Errorf("got %v", timing)
	}
	for _, key := range []string{"ms_per_step", "gflops", "peak_gflops"} {
		if v, _ := timing[key].(float64); !(v > 0) {
			t.Errorf("%s is %v", key, timing[key])
		}
	}
}

func TestBenchTimesPredictions(t *testing.T) {
	saveOrders(t, orderFields, threeOutputs)
	const line = "bench --device cpu --threads 1 --time 1ms "
	for _, inputs := range []string{"", " --inputs orders.npz", " --batch 3"} {
		r := parse[bench.Result](t, origo(t, line+"--json --predict m.safetensors"+inputs))
		if r.Device != "cpu" || !(r.MsPerStep > 0) {
			t.Errorf("with %q: got %+v", inputs, r)
		}
	}
	for rest, want := range map[string]string{
		"--inputs orders.npz":                                   "is for --predict",
		"--predict m.safetensors gemm":                          "takes no case",
		"--predict m.safetensors --inputs orders.csv":           "is not an npz file",
		"--predict m.safetensors --inputs orders.npz --batch 2": "not both",
		"--predict m.safetensors --batch=-1":                    "must be from 1",
		"--predict m.safetensors --data orders.csv":             "--data is for --train",
		"--predict m.safetensors --train mlp":                   "not both",
		"--train mlp --odd":                                     "takes no case, --odd",
		"--train=":                                              "needs a model",
		"--train .":                                             "give the model and the flags",
		"--predict lost.onnx":                                   "lost.onnx",
	} {
		if got := origoIn(t.Context(), line+rest); got.status != exitBadInput || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", rest, got, want)
		}
	}
}

func TestBenchTimesAModelOnItsData(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("tides.csv", []byte(testset.SeriesFile(200)), 0o666))
	const line = "bench --train lstm --data tides.csv --set hidden=9 --batch 7 --device cpu --threads 1 --time 1ms --json"
	if r := parse[bench.Result](t, origo(t, line)); r.Case != "lstm" || r.Phase != "train" || r.Profile != nil {
		t.Errorf("got %+v", r)
	}
	r := parse[bench.Result](t, origo(t, line+" --profile"))
	shares := 0.0
	for _, op := range r.Profile {
		shares += op.Share
	}
	hasChosenSizes := func(op bench.Op) bool { return op.Kind == "LSTM" && strings.HasSuffix(op.Shapes, "x7x9") }
	if !slices.ContainsFunc(r.Profile, hasChosenSizes) || math.Abs(shares-1) > 1e-9 {
		t.Errorf("the shares add up to %v in %+v", shares, r.Profile)
	}
	if files, _ := filepath.Glob("*"); len(files) != 1 {
		t.Errorf("it left %v", files)
	}
}

func TestBenchSetsPhasesSideBySide(t *testing.T) {
	devices := []timings{
		{device.Status{Name: "cpu"}, 0, []bench.Result{{Phase: "pretrain", MsPerStep: 6}, {Phase: "grow", MsPerStep: 2}}},
		{device.Status{Name: "cuda:0"}, 0, []bench.Result{{Phase: "pretrain", MsPerStep: 0.5}, {Phase: "prune", MsPerStep: 1}}},
	}
	const want = `
phase         cpu ms  GFLOP/s  of peak  allocs   cuda:0 ms  GFLOP/s  of peak  allocs  speed-up
pretrain       6.000        -        -       0       0.500        -        -       0     12.0x
grow           2.000        -        -       0           -        -        -       -         -
prune              -        -        -       -       1.000        -        -       0         -
`
	if got := "\n" + (&benchCommand{Train: "mine.toml"}).table(devices); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestAProfileSumsItsSmallOpsInOneRow(t *testing.T) {
	got := "\n" + profileTable(bench.Result{Case: "mlp", Device: "cpu", Profile: []bench.Op{
		{Kind: "MatMul", Shapes: "2x3 4x3' -> 2x4", Fused: []string{"add"}, Variables: []string{"a", "b", "c"}, Count: 2, MsPerStep: 9.98, Share: 0.998, GFLOPS: 50},
		{Kind: "Map", Count: 3, MsPerStep: 0.01, Share: 0.001},
		{Kind: "Copy", Count: 0.5, MsPerStep: 0.01, Share: 0.001},
	}})
	const want = `
mlp on cpu: its ops, timed one by one, add up to 10.000 ms
       ms  share  GFLOP/s  count  op      shapes           fused  variables
    9.980  99.8%       50      2  MatMul  2x3 4x3' -> 2x4  add    a, b +1
    0.020   0.2%        -    3.5  others
`
	if got != want {
		t.Errorf("got%swant%s", got, want)
	}
}
