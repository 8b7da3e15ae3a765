package models_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testteam"
)

type arrays = map[string][]float32

func TestThreeRanksFindTheDirectionsOfOneProcess(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	for _, name := range slices.Sorted(maps.Keys(small)) {
		if name == "convnet" || name == "gan" || strings.HasPrefix(name, "resnet") {
			continue // batch norm goes by each rank's own items
		}
		model, set := build(t, name, 7, nil)
		for _, phase := range model.Phases {
			t.Run(name+"/"+phase.Name, func(t *testing.T) {
				directions := func(d *device.Device, _ int) arrays {
					model, _ := build(t, name, 7, nil)
					_, found := firstStep(t, d, model, phase, set)
					return found
				}
				ranks := testteam.Run(t, 3, directions)
				if err := opcheck.Compare(ranks[2], directions(testdevice.CPU(t, 1), 0), 1e-4); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// Only rank 0 writes checkpoints and draws reports, which must not set it apart.
func TestRanksEndWithTheSameVariables(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	for _, name := range slices.Sorted(maps.Keys(small)) {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			ranks := testteam.Run(t, 2, func(d *device.Device, _ int) arrays {
				model, set := build(t, name, 5, settings{"epochs": "2"})
				net, err := engine.Train(t.Context(), d, model, set, engine.Options{Dir: dir, Validation: set})
				if err != nil {
					t.Error(err)
					return nil
				}
				defer net.Close()
				variables := arrays{}
				for _, name := range net.Store().Names() {
					variables[name], _ = net.Store().Get(name)
				}
				return variables
			})
			if err := opcheck.Compare(ranks[1], ranks[0], 0); err != nil || len(ranks[0]) == 0 {
				t.Error(err)
			}
		})
	}
}
