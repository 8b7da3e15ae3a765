package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/report"
)

// The hooks that keep a run folder's logs.
var (
	historyLog = logger(func(_ context.Context, l *Loop, state report.State) error {
		return l.trainer.folder.WriteHistory(l.trainer.History, state != report.Running)
	})
	tensorBoard = logger(func(_ context.Context, l *Loop, _ report.State) error {
		return l.trainer.folder.WriteEvents(l.trainer.History)
	})
	reportPage = logger(func(ctx context.Context, l *Loop, state report.State) error {
		draw := func() ([]byte, error) { return l.reported(state).Page(ctx).HTML() }
		return l.trainer.folder.WriteReport(draw, state != report.Running)
	})
)

// logger is a hook that writes after each epoch, and whenever the run resumes or ends.
func logger(write func(context.Context, *Loop, report.State) error) Hook {
	return Hook{
		AfterEpoch: func(ctx context.Context, l *Loop) error { return write(ctx, l, report.Running) },
		onState:    write,
	}
}

// reported is the run as the report takes it.
func (l *Loop) reported(state report.State) report.Run {
	t := l.trainer
	last := len(t.model.Phases) - 1
	status := (*device.Device)(t.net.store.device).Status()
	run := report.Run{
		Net: reportedNet{l.Net(), t.model}, Model: (*modelfile.Header)(&t.net.header), State: state,
		Device: fmt.Sprintf("%s (%s), %s", status.Name, status.Description, status.Precision), Seed: t.opts.Seed,
		Training: t.set, Validation: t.opts.Validation, Test: t.opts.Test, History: t.History,
		IsInLastPhase: t.inLastPhase(), IsRefitted: t.opts.Refit && t.model.Phases[last].Then != nil, IntervalLevel: IntervalLevel,
	}
	for _, p := range t.model.Phases {
		run.Phases = append(run.Phases, report.Phase{Name: p.Name, Epochs: p.Epochs, Steps: p.Steps, Batch: p.Batch, Optimizer: p.summary()})
	}
	run.Phases[last].BestEpoch = t.Best.Epoch
	if t.isStopping && t.Phase <= last {
		run.Notes = []string{"A hook stopped this run before its end. It can be resumed."}
	}
	return run
}

// summary gives the phase's optimizer, and those of its other numbers that are set.
func (p Phase) summary() string {
	summary := cmp.Or(p.Optimizer.Method, "sgd")
	numbers := p.numbers()
	for _, name := range []string{
		"learning rate", "momentum", nesterovMomentum, "beta1", "beta2", "epsilon", "weight decay", "clip norm", "max norm", accumulation, "patience", "items",
	} {
		switch v := numbers[name]; v {
		case 0:
		case ZeroBeta:
			summary += ", " + name + " 0"
		default:
			summary += fmt.Sprintf(", %s %g", name, v)
		}
	}
	for _, group := range p.Optimizer.Groups {
		summary += "; " + group.summary()
	}
	return summary
}

// reportedNet is a net with the functions of its model that only the report calls.
type reportedNet struct {
	*Net
	model Model
}

func (n reportedNet) Outputs(ctx context.Context, inputs data.Fields) ([]float32, error) {
	name := n.header.mainOutput()
	outputs, err := n.callOnItems(ctx, n.header.predict(), inputs, []string{name})
	if err != nil {
		return nil, err
	}
	if outputs[name].Dtype() == tensor.Int32 {
		return converted[float32](outputs[name].Int32s()), nil
	}
	return outputs[name].Float32s(), nil
}

func (n reportedNet) Forecasts(windows *data.Set) ([]report.Forecast, error) {
	forecasts, err := n.forecast(windows)
	var drawn []report.Forecast
	for _, f := range forecasts {
		drawn = append(drawn, report.Forecast{Values: f.Values, Lower: f.Lower, Upper: f.Upper})
	}
	return drawn, err
}

func (n reportedNet) Weights(name string) (values []float32, shape []int, err error) {
	values, err = n.store.Get(name)
	return values, n.store.Shape(name), err
}

func (n reportedNet) Illustration() (*report.Illustration, error) {
	if n.model.Illustrate == nil {
		return nil, nil
	}
	figure, err := n.model.Illustrate(n.Net)
	if err == nil && figure.Images != nil {
		var images *column
		images, err = columnOf("images", figure.Images)
		if err == nil {
			figure.Images = tensorOf(images.batch(images.count), images.bytes)
		}
	}
	return (*report.Illustration)(&figure), err
}

func (n reportedNet) Alignment(count int, inputs, outputs []int32) ([]float32, error) {
	if n.model.Alignment == nil {
		return nil, nil
	}
	g := n.store.Graph()
	read := g.Input("inputs", Int32, count, len(inputs)/count)
	written := g.Input("outputs", Int32, count, len(outputs)/count)
	weights := n.model.Alignment(read, written)
	if want := []int{count, written.Dim(1), read.Dim(1)}; !slices.Equal(weights.shape(), want) {
		g.Errorf("it gives %v, and must give float32%v", weights, want)
	}
	g.Output("weights", weights)
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := errors.Join(p.SetInt("inputs", inputs), p.SetInt("outputs", outputs), p.Run()); err != nil {
		return nil, err
	}
	return p.Get("weights")
}
