package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func identity() engine.Model { return fixed(func(x engine.Value) engine.Value { return x.Scale(1) }) }

// logitSet has as inputs the logits that [identity] predicts.
func logitSet(logits []float32, classes ...int32) *data.Set {
	width := len(logits) / len(classes)
	return &data.Set{
		Schema: data.Schema{Kind: data.Arrays, Shape: []int{width}, Classes: strings.Split("abcde"[:width], "")},
		Inputs: dense(logits, len(classes), width), Targets: dense(classes, len(classes)),
	}
}

// reloaded is the net as its file holds it.
func reloaded(t *testing.T, net *engine.Net) *engine.Net {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	must(0, net.Save(path))
	loaded := must(engine.Load(testdevice.Open(t), path))
	t.Cleanup(loaded.Close)
	return loaded
}

func figuresOf(a metric.Assessment) map[string]float64 {
	figures := map[string]float64{}
	for _, r := range a.Results {
		figures[r.Name] = r.Value
		if r.HasBaseline {
			figures["baseline_"+r.Name] = r.Baseline
		}
	}
	return figures
}

func wantFigures(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for name, w := range want {
		if g, ok := got[name]; !ok || !(math.Abs(g-w) <= 1e-5*math.Abs(w)) {
			t.Errorf("the %s is %v, want %v; all are %v", name, g, w, got)
		}
	}
}

// bruteForce follows scikit-learn's definitions: f1_score, precision_score and recall_score
// over the labels that occur, with zero_division=0, and roc_auc_score one against the rest.
func bruteForce(logits []float32, classes []int32, width int) (precision, recall, f1, auc []float64) {
	probability := func(item, class int) (total float64) {
		// The sum is in sorted order, so that rows with the same odds tie exactly.
		var odds []float64
		for _, logit := range logits[item*width:][:width] {
			odds = append(odds, math.Exp(float64(logit-logits[item*width+class])))
		}
		slices.Sort(odds)
		for _, v := range odds {
			total += v
		}
		return 1 / total
	}
	for class := range width {
		var hits, falseAlarms, misses, wins, pairs float64
		for i, actual := range classes {
			row := logits[i*width:][:width]
			isPredicted, isActual := slices.Index(row, slices.Max(row)) == class, int(actual) == class
			switch {
			case isPredicted && isActual:
				hits++
			case isPredicted:
				falseAlarms++
			case isActual:
				misses++
			}
			for j, other := range classes {
				if !isActual || int(other) == class {
					continue
				}
				pairs++
				if p, q := probability(i, class), probability(j, class); p > q {
					wins++
				} else if p == q {
					wins += 0.5
				}
			}
		}
		if hits+falseAlarms+misses > 0 {
			p, r := hits/max(1, hits+falseAlarms), hits/max(1, hits+misses)
			precision, recall, f1 = append(precision, p), append(recall, r), append(f1, 2*p*r/max(1e-30, p+r))
		}
		if pairs > 0 {
			auc = append(auc, wins/pairs)
		}
	}
	return precision, recall, f1, auc
}

func meanOf(values []float64) (mean float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	return mean
}

func TestClassMetricsMatchTheirDefinitions(t *testing.T) {
	for _, width := range []int{2, 3, 5} {
		random := rand.New(rand.NewPCG(1, uint64(width)))
		logits, classes := make([]float32, 61*width), make([]int32, 61)
		for i := range classes {
			// Class 0 is the rarer of two. Of five, 3 is only predicted, and 4 not even that.
			classes[i] = int32(min(random.IntN(4), width-1, 2))
			for class := range min(width, 4) {
				logits[i*width+class] = float32(1 + random.IntN(4))
			}
			logits[i*width+int(classes[i])]++
		}
		set := logitSet(logits, classes...)
		precision, recall, f1, auc := bruteForce(logits, classes, width)
		if width == 2 {
			precision, recall = precision[:1], recall[:1]
		}
		wantFigures(t, figuresOf(must(train(t, identity(), set, engine.Options{}).Assess(t.Context(), set))), map[string]float64{
			"precision": meanOf(precision), "recall": meanOf(recall), "macro_f1": meanOf(f1), "auc": meanOf(auc),
		})
	}
}

func TestTheAUCTellsApartProbabilitiesThatRoundToOne(t *testing.T) {
	set := logitSet([]float32{0, 900, 0, 901, 0, 902, 0, 903}, 0, 1, 0, 1)
	net := train(t, identity(), set, engine.Options{})
	wantFigures(t, figuresOf(must(net.Assess(t.Context(), set))), map[string]float64{"auc": 0.75})

	got := figuresOf(must(net.Assess(t.Context(), logitSet([]float32{1, 0}, 0))))
	for _, undefined := range []string{"auc", "baseline_auc", "recall"} {
		if _, ok := got[undefined]; ok {
			t.Errorf("a set of one class has %v", got)
		}
	}
}

func TestAClassMayBeRuledOut(t *testing.T) {
	// The logarithm of an input of 0 is -∞.
	set := logitSet([]float32{1, 0, 0, 2, 1, 0, 1, 2, 0, 0, 1, 0}, 0, 1, 0, 1)
	net := train(t, fixed(engine.Value.Log), set, engine.Options{})
	wantFigures(t, figuresOf(must(net.Assess(t.Context(), set))), map[string]float64{"auc": 0.75, "macro_f1": 0.5})
}

func TestTheBaselineIsTheTrainingMajority(t *testing.T) {
	training := logitSet(make([]float32, 8), 1, 1, 1, 0)
	test, dir := logitSet([]float32{0, 2, 0, 1, 0, 3}, 0, 0, 1), t.TempDir()
	net := reloaded(t, train(t, identity(), training, engine.Options{Dir: dir, Test: test}))
	a := must(net.Assess(t.Context(), test))
	wantFigures(t, figuresOf(a), map[string]float64{
		"error": 2. / 3, "baseline_error": 2. / 3, "baseline_loss": -(2*math.Log(0.25) + math.Log(0.75)) / 3,
		"auc": 1, "baseline_auc": 0.5, "recall": 0, "baseline_macro_f1": 0.25,
	})
	const verdict = "The model does not beat the baseline in error, loss, precision, recall or macro F1, though it does in AUC."
	if a.Verdict() != verdict {
		t.Errorf("the verdict is %q", a.Verdict())
	}
	wantReport(t, dir, []string{"test error 66.67% baseline 66.67%", "test AUC 1 baseline 0.5", verdict, `class, "b"`, `of the class "a"`}, nil)
	if keys := must(net.Evaluate(t.Context(), test)); len(keys) != 2 {
		t.Errorf("Evaluate gives %v", keys)
	}
	if verdict := must(net.Assess(t.Context(), logitSet([]float32{5, 0, 0, 5}, 0, 1))).Verdict(); verdict != "" {
		t.Errorf("a perfect model is told %q", verdict)
	}
}

func TestTheBaselineOfATextIsItsFrequencies(t *testing.T) {
	text := func(symbols ...int32) *data.Set {
		return &data.Set{
			Schema: data.Schema{Kind: data.Text, Shape: []int{4}, Classes: []string{"a", "b", "c"}},
			Inputs: dense(symbols, 1, 4), Targets: dense(symbols, 1, 4),
		}
	}
	net := train(t, fixed(func(x engine.Value) engine.Value { return x.OneHot(3) }), text(0, 0, 0, 1), engine.Options{})
	got := figuresOf(must(net.Assess(t.Context(), text(0, 1, 1, 2))))
	wantFigures(t, got, map[string]float64{"baseline_error": 0.75, "baseline_loss": -math.Log(3*1*1*0.5/math.Pow(4.5, 4)) / 4})
	if len(got) != 4 {
		t.Errorf("got %v", got)
	}
}

func TestTheBaselineOfPairsIsTheCommonestTarget(t *testing.T) {
	set := &data.Set{
		Schema: data.Schema{Kind: data.Pairs, Shape: []int{1}, Classes: []string{"", "x"}},
		Inputs: dense([]int32{0, 0, 0}, 3, 1), Targets: dense([]int32{0, -1, 1, 0, 1, 0}, 3, 2),
	}
	model := fixed(func(x engine.Value) engine.Value { return x.OneHot(2).Sum(1) })
	model.Measure = func(_, targets engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"loss": targets.OneHot(2).Sum(1, 2), "error": targets.OneHot(2).Mean(1, 2)}
	}
	a := must(train(t, model, set, engine.Options{}).Assess(t.Context(), set))
	wantFigures(t, figuresOf(a), map[string]float64{"baseline_error": 1. / 3, "baseline_loss": -(3*math.Log(0.6) + 2*math.Log(0.4)) / 3})
}

func TestRegressionFiguresAreInTheTargetsOwnUnits(t *testing.T) {
	for scale, shown := range map[data.Scale]string{
		{Mean: 0, Deviation: 1}:     " 2 10 6 ",
		{Mean: 1.7e9, Deviation: 1}: " 2 1700000010 1700000006 ",
		{Mean: 0, Deviation: 1e-26}: " 2 1e-25 6e-26 ",
	} {
		schema := data.Schema{Kind: data.Arrays, Shape: []int{1}, TargetScales: []data.Scale{scale}}
		training := &data.Set{Schema: schema, Inputs: dense([]float32{0, 0}, 2, 1), Targets: dense([]float32{1, 3}, 2, 1)}
		test := &data.Set{Schema: schema, Inputs: dense([]float32{3, 6}, 2, 1), Targets: dense([]float32{0, 10}, 2, 1)}
		dir, unit := t.TempDir(), scale.Deviation
		net := reloaded(t, train(t, identity(), training, engine.Options{Dir: dir, Test: test}))
		wantFigures(t, figuresOf(must(net.Assess(t.Context(), test))), map[string]float64{
			"rmse": unit * math.Sqrt(12.5), "mae": unit * 3.5, "baseline_rmse": unit * math.Sqrt(34), "baseline_mae": unit * 5,
		})
		wantFigures(t, must(net.Evaluate(t.Context(), test)), map[string]float64{"rmse": unit * math.Sqrt(12.5)})
		wantReport(t, dir, []string{shown, fmt.Sprintf("test MAE %.4g baseline %.4g ", 3.5*unit, 5*unit)}, []string{"does not beat", "missing"})
	}
}

func TestTheBaselineOfASeriesIsItsLastValue(t *testing.T) {
	path, lines := filepath.Join(t.TempDir(), "series.csv"), "y\n"
	for i := range 60 {
		lines += fmt.Sprintln(100 + 3*i)
	}
	must(0, os.WriteFile(path, []byte(lines), 0o644))
	set, _, err := data.Load(t.Context(), path, data.Options{Kinds: []data.Kind{data.Series}, Window: 4, Horizon: 2})
	zeros := fixed(func(x engine.Value) engine.Value { return x.Reshape(x.Dim(0), -1).Slice(1, 0, 2).Scale(0) })
	a := must(train(t, zeros, must(set, err), engine.Options{}).Assess(t.Context(), set))
	wantFigures(t, figuresOf(a), map[string]float64{"baseline_rmse": math.Sqrt((9 + 36) / 2.), "baseline_mae": 4.5})
	if a.Verdict() != "The model does not beat the baseline." {
		t.Errorf("the verdict is %q", a.Verdict())
	}
}

func TestAModelDeclaresItsOwnMetricsAndBaseline(t *testing.T) {
	set, model := logitSet([]float32{0, 1, 0, 2, 0, 3, 0, 4}, 0, 1, 0, 1), identity()
	model.Baseline = "a coin"
	model.Measure = func(x, _ engine.Value) map[string]engine.Value {
		return map[string]engine.Value{"ranking": x.Scale(1), "baseline_ranking": x.Scale(0), "size": x.Sum(1)}
	}
	model.Metrics = metric.Table{"ranking": {Better: metric.Higher, Finish: metric.ROCArea}, "size": {Finish: metric.RootMean}}
	a := must(reloaded(t, train(t, model, set, engine.Options{})).Assess(t.Context(), set))
	wantFigures(t, figuresOf(a), map[string]float64{"ranking": 0.75, "baseline_ranking": 0.5, "size": math.Sqrt(2.5)})
	if a.Baseline != "a coin" || a.Verdict() != "" {
		t.Errorf("got %+v, and %q", a, a.Verdict())
	}

	model.Metrics["size"] = metric.Metric{Better: "bigger"}
	_, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{})
	wantError(t, err, `"size" has the unknown direction "bigger"`)
}

// The one weight grows by 1 an epoch. Its square distance from 4 is least in the fourth.
func TestEarlyStoppingGoesByDirection(t *testing.T) {
	w := func(g *engine.Graph) engine.Value { return g.Param("w", nil) }
	set := &data.Set{Inputs: dense([]float32{1}, 1, 1)}
	for _, c := range []struct {
		name, monitor string
		metrics       metric.Table
		want          float32
	}{
		{"accuracy", "", metric.Table{"a_norm": {Better: metric.Neither}}, 4},
		{"log_likelihood", "log_likelihood", nil, 4},
		{"score", "score", metric.Table{"score": {Better: metric.Higher}}, 4},
		{"score", "score", nil, 1},
	} {
		model := engine.Model{
			Predict: func(x engine.Value) engine.Value { return x.Mul(w(x.Graph())) }, Metrics: c.metrics,
			Phases: []engine.Phase{{Epochs: 6, Patience: 2, Monitor: c.monitor, Optimizer: engine.Optimizer{Rate: 1}, Rule: func(s *engine.Step) []engine.Update {
				return []engine.Update{{Param: w(s.Graph), Direction: s.Const(1)}}
			}}},
		}
		model.Measure = func(x, _ engine.Value) map[string]engine.Value {
			return map[string]engine.Value{"a_norm": model.Predict(x), c.name: model.Predict(x).Shift(-4).Square().Scale(-1)}
		}
		if got := must(train(t, model, set, engine.Options{Validation: set}).Store().Get("w"))[0]; got != c.want {
			t.Errorf("%+v: the weight is %v", c, got)
		}
		model.Phases[0].Monitor = "misspelt"
		_, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{Validation: set})
		wantError(t, err, `cannot watch "misspelt"`)
	}
}
