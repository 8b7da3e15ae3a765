package serve

import (
	"context"
	"io"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// Forecast continues each series in a CSV file of up to 16 MiB and 524,288 rows, and gives the
// times of the steps and their intervals. It leaves out a series that is shorter than the window.
func (m *Model) Forecast(r io.Reader) ([]engine.Forecast, error) {
	file, err := readAtMost(theTable, r, maxTableBytes)
	if err != nil {
		return nil, err
	}
	return m.forecast(context.Background(), file, data.Options{}, maxTableRows)
}

func (m *Model) forecast(ctx context.Context, file []byte, opts data.Options, maxSeries int) (forecasts []engine.Forecast, err error) {
	err = m.withTable(ctx, file, 0, func(table io.Reader) error {
		set, err := m.info.Schema.ReadSeries(ctx, table, opts)
		if err != nil {
			return err
		}
		if set.Len() > maxSeries {
			return overLimit("there are %d series, and the limit is %d", set.Len(), maxSeries)
		}
		return m.withNet(ctx, func(net *engine.Net) error {
			forecasts, err = net.Forecast(set)
			return err
		})
	})
	return forecasts, err
}

// PredictSeries is [Model.Forecast] for a file of one series, and gives the values alone.
func (m *Model) PredictSeries(r io.Reader) (Prediction, error) {
	forecasts, err := m.Forecast(r)
	if err != nil {
		return Prediction{}, err
	}
	if len(forecasts) > 1 {
		return Prediction{}, fault.Inputf("the file holds %d series, and PredictSeries takes one; call Forecast", len(forecasts))
	}
	p := Prediction{Numbers: forecasts[0].Values}
	for _, value := range p.Numbers {
		p.Values = append(p.Values, float32(value))
	}
	return p, nil
}
