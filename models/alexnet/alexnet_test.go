package alexnet_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/models/alexnet"
)

func fullSize() *data.Set {
	set := testset.Images(1, 256, 3)
	set.Classes = make([]string, 1000)
	return set
}

var towerPart = regexp.MustCompile(`\.[01]\.`)

// joined reads a store's variables, with the towers' halves end to end under the grouped form's names.
func joined(t *testing.T, store *engine.Store, prefix string) map[string][]float32 {
	whole := map[string][]float32{}
	for _, name := range store.Names() {
		if strings.HasPrefix(name, prefix) {
			values, err := store.Get(name)
			if err != nil {
				t.Fatal(err)
			}
			name = towerPart.ReplaceAllString(name, ".")
			whole[name] = append(whole[name], values...)
		}
	}
	return whole
}

// step computes the loss and the gradients into variables. Given weights, it uses those.
func step(t *testing.T, store *engine.Store, set *data.Set, c alexnet.Config, weights map[string][]float32) (parameters int) {
	g := store.Graph()
	images := g.State("images", engine.Uniform(0, 1), set.Inputs.Shape()...)
	loss := engine.CrossEntropy(alexnet.New(set, c).Predict(images), g.Iota(set.Len())).Mean()
	g.Assign(g.State("result loss", nil), loss)
	for _, name := range store.Names() {
		if strings.HasPrefix(name, "conv") || strings.HasPrefix(name, "fc") {
			parameters += ir.Shape(store.Shape(name)).Len()
		}
	}
	names := map[engine.Value]string{}
	for _, name := range store.Names() {
		names[g.State(name, nil, store.Shape(name)...)] = name
	}
	for _, u := range engine.Descend(loss) {
		g.Assign(g.State(fmt.Sprint("result ", names[u.Param]), nil, u.Param.Shape()...), u.Direction)
	}
	p, err := g.Compile()
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	for name, values := range weights {
		if !strings.HasPrefix(name, "result") {
			if err := store.Set(name, values); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	return parameters
}

func TestTwoLanesEqualTheGroupedForm(t *testing.T) {
	for name, set := range map[string]*data.Set{"reduced": testset.Images(2, 17, 3), "published": fullSize()} {
		t.Run(name, func(t *testing.T) {
			d := testdevice.Open(t)
			if name == "published" && (testing.Short() || d.Status().Name != "cpu") {
				t.Skip("the published net runs on the CPU alone, and not with -short")
			}
			if b := (*backend.Handle)(d).Backend(); b.Info().Precision == backend.BF16 {
				// Only the towers fuse LRN with pooling. That spares them a rounding, so other pixels would win.
				d = (*device.Device)(backend.NewHandle(b, backend.Settings{Unfused: true}))
			}
			towers, grouped := engine.NewStore(d, 1), engine.NewStore(d, 2)
			defer towers.Close()
			defer grouped.Close()
			c := alexnet.Default(set)
			c.TenCrop = false
			parameters := step(t, towers, set, c, nil)
			if name == "published" && (parameters != 60_965_224 || c.Crop != 227) {
				t.Errorf("%d parameters with crops of %d", parameters, c.Crop)
			}
			c.Grouped = true
			step(t, grouped, set, c, joined(t, towers, ""))

			want := joined(t, grouped, "result")
			if err := opcheck.Compare(joined(t, towers, "result"), want, backend.Precision(d.Status().Precision).Tolerance()); err != nil || len(want) != 17 {
				t.Errorf("%d results: %v", len(want), err)
			}
		})
	}
}

func TestTwoGPUsTrainAsOneDoes(t *testing.T) {
	if gpus, _ := device.GPUs(); len(gpus) < 2 {
		t.Skip("needs two GPUs, or kernels/sim/run")
	}
	variables := func(name string) map[string][]float32 {
		t.Setenv("ORIGO_TEST_DEVICE", name)
		set := testset.Images(3, 17, 3)
		c := alexnet.Default(set)
		c.TenCrop = false
		model := alexnet.New(set, c)
		model.Phases[0].Steps, model.Phases[0].Batch = 2, 2
		net, err := engine.Train(t.Context(), testdevice.Open(t), model, set, engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer net.Close()
		return joined(t, net.Store(), "")
	}
	want := variables("cuda:0")
	for _, peer := range []string{"1", "0"} {
		t.Setenv("ORIGO_SIM_PEER", peer)
		if err := opcheck.Compare(variables("cuda:0,cuda:1"), want, 0); err != nil || len(want) < 16 {
			t.Errorf("with peer access %s, %d variables: %v", peer, len(want), err)
		}
	}
}
