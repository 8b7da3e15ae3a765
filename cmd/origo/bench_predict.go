package main

import (
	"fmt"

	"github.com/origo/origo/bench"
	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/fault"
)

// timePrediction is bench --predict.
func (c *benchCommand) timePrediction(s *shell) error {
	switch {
	case c.Predict == "":
		return fault.Inputf("--inputs is for --predict, so name a model with that")
	case len(c.Cases) > 0 || c.Batch != 0 || c.Odd || c.Chart != "":
		return fault.Inputf("--predict times one model at the size of its --inputs, so it takes no case, --batch, --odd or --chart")
	}
	return c.withEach(s, func(d *device.Device) error {
		net, err := loadAny(d, c.Predict)
		if err != nil {
			return err
		}
		defer net.Close()
		var inputs data.Fields
		if c.Inputs != "" {
			inputs, err = readRawInputs(s, net, c.Inputs)
		}
		if err != nil {
			return err
		}
		status := d.Status()
		s.notef("%s", timings{Status: status}.summary())
		r, err := bench.Predict(s, d, net, inputs, c.Time)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", c.Predict, err)
		case c.JSON:
			return printJSON(s, struct {
				bench.Result
				Precision string `json:"precision"`
			}{r, status.Precision})
		}
		s.printf("%s on %s: %.3f ms a prediction\n", r.Case, r.Device, r.MsPerStep)
		return nil
	})
}
