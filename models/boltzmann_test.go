package models_test

import (
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
)

// lastDirections are those of a small model's last phase.
func lastDirections(t *testing.T, d *device.Device, name string, s settings) arrays {
	model, set := build(t, name, 7, s)
	_, directions := firstStep(t, d, model, model.Phases[len(model.Phases)-1], set)
	return directions
}

func TestAdversarialFineTuningChangesTheStepAlikeOnAnyRanks(t *testing.T) {
	for _, name := range []string{"dbn", "dbm"} {
		directions := func(d *device.Device, _ int) arrays {
			return lastDirections(t, d, name, settings{"adversarial": "0.1"})
		}
		alone := directions(testdevice.CPU(t, 1), 0)
		if err := opcheck.Compare(testteam.Run(t, 3, directions)[2], alone, 1e-4); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if opcheck.Compare(lastDirections(t, testdevice.CPU(t, 1), name, nil), alone, 1e-2) == nil {
			t.Errorf("%s: adversarial changes nothing", name)
		}
	}
}

func TestUnrolledStandsForMeanFieldInTheClassifier(t *testing.T) {
	d := testdevice.CPU(t, 1)
	unrolled := lastDirections(t, d, "dbm", settings{"mean-field": "4", "unrolled": "1"})
	if err := opcheck.Compare(unrolled, lastDirections(t, d, "dbm", settings{"mean-field": "1"}), 0); err != nil {
		t.Error(err)
	}
	if opcheck.Compare(unrolled, lastDirections(t, d, "dbm", settings{"mean-field": "4"}), 0) == nil {
		t.Error("the steps of mean field change nothing")
	}
}

// At so low a rate the contrastive term does next to nothing, and the weighted one does the work.
func TestTheDiscriminativeTermTeachesTheLabels(t *testing.T) {
	errorWith := func(weight string) float64 {
		_, measures := fit(t, "dbn-generative", bands(6), settings{
			"hidden": "12", "top": "20", "up-down": "1", "steps": "300", "top.steps": "1", "top.lr": "1e-9",
			"optimizer": "sgd", "lr": "1e-6", "discriminative": weight,
		})
		return measures["error"]
	}
	if with, without := errorWith("1e5"), errorWith("0"); with != 0 || without < 0.3 {
		t.Errorf("the error is %v with the term, and %v without", with, without)
	}
}
