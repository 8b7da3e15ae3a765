package main

import (
	"encoding/csv"
	"strconv"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/readout"
)

// forecast gives each series a row for each step ahead. A cell is empty where there is nothing to say.
func (c *predictCommand) forecast(s *shell, net *engine.Net, out *csv.Writer) error {
	info := net.Info()
	set, names, err := c.readInputs(s, info.Schema)
	if err != nil {
		return err
	}
	forecasts, err := net.Forecast(set)
	if err != nil {
		return err
	}
	if c.JSON {
		var entries []readout.Entry
		for item, f := range forecasts {
			entries = append(entries, readout.ForecastEntries(names[item], f)...)
		}
		return printEntries(s, entries)
	}
	rows := [][]string{{"input", "prediction", "step", "time", "lower", "upper", "series"}}
	for item, f := range forecasts {
		for ahead, value := range f.Values {
			var time, lower, upper string
			if f.Times != nil {
				time = f.Times[ahead]
			}
			if f.Lower != nil {
				lower = formatTarget(info, f.Lower[ahead])
				upper = formatTarget(info, f.Upper[ahead])
			}
			rows = append(rows, []string{asText(names[item]), formatTarget(info, value), strconv.Itoa(ahead + 1), time, lower, upper, asText(f.Series)})
		}
	}
	return out.WriteAll(rows)
}
