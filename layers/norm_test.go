package layers_test

import (
	"math"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/layers"
)

func batchNorm(x engine.Value) engine.Value { return layers.BatchNorm(x, "bn") }

func TestBatchNormPredictsByItsRunningStatistics(t *testing.T) {
	// Four rows of mean 1000 and variance 4, which is 16/3 when corrected. So short a run ends with just those.
	training, predicting := bothModes(t, batchNorm, 2, []float32{998, 1002}, 2, 1)
	deviation := float32(math.Sqrt(16. / 3))
	got := map[string][]float32{"training": training, "predicting": predicting[:2]}
	if err := opcheck.Compare(got, map[string][]float32{"training": {-1, 1, -1, 1}, "predicting": {-2 / deviation, 2 / deviation}}, 1e-4); err != nil {
		t.Error(err)
	}
}

func TestBatchNormLearnsNothingFromOneRow(t *testing.T) {
	training, predicting := bothModes(t, batchNorm, 1, []float32{3, -2}, 2)
	if !slices.Equal(training, predicting) || !(math.Abs(float64(training[0])-3) < 1e-4) {
		t.Errorf("got %v in training, and %v in prediction", training, predicting)
	}
}
