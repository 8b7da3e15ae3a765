package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	// maxForecastSteps is as many as a line across the page keeps apart.
	maxForecastSteps  = 400
	maxForecastSeries = 4
)

// A Forecast has an element for each step after a window. Times and the bounds may be nil.
type Forecast struct {
	Times                        []string
	Truths, Values, Lower, Upper []float64
}

// Forecasts gathers those of consecutive windows, of one series or several.
type Forecasts struct {
	// Items names the set in captions, such as "2,000 test items".
	Items  string
	Target string
	// Level is the share of values that the intervals are meant to hold.
	Level float64

	names  []string
	series map[string][]Forecast
}

// Add takes the forecast that follows a series' last.
func (f *Forecasts) Add(series string, next Forecast) {
	if f.series == nil {
		f.series = map[string][]Forecast{}
	}
	if f.series[series] == nil {
		f.names = append(f.names, series)
	}
	f.series[series] = append(f.series[series], next)
}

// Figure draws the forecasts and the truth over time, for the nearest and the furthest step ahead.
func (f *Forecasts) Figure() Figure {
	figure := Figure{Title: "Forecast", Caption: fmt.Sprintf("Over %s, in order of time.", f.Items)}
	if len(f.names) > maxForecastSeries {
		figure.Caption += fmt.Sprintf(" These are %d of %s series.", maxForecastSeries, Count(len(f.names)))
	}
	longest := 0
	for _, name := range f.names[:min(len(f.names), maxForecastSeries)] {
		all := f.series[name]
		longest = max(longest, len(all))
		for _, ahead := range slices.Compact([]int{0, len(all[0].Values) - 1}) {
			figure.Charts = append(figure.Charts, f.chart(name, ahead))
		}
	}
	if longest > maxForecastSteps {
		figure.Caption += fmt.Sprintf(" The last %d are drawn.", maxForecastSteps)
	}
	return figure
}

func (f *Forecasts) chart(name string, ahead int) chart {
	all := f.series[name]
	first := max(0, len(all)-maxForecastSteps)
	truth := series{Set: "truth", Legend: "true"}
	var forecast series
	var lower []point
	var heights []float64
	squares := 0.0
	for i, each := range all {
		miss := each.Values[ahead] - each.Truths[ahead]
		squares += miss * miss
		if i < first {
			continue
		}
		at := func(values []float64) point {
			heights = append(heights, values[ahead])
			return point{X: float64(i + ahead + 1), Y: values[ahead]}
		}
		truth.Line = append(truth.Line, at(each.Truths))
		forecast.Line = append(forecast.Line, at(each.Values))
		if each.Lower != nil {
			forecast.Band = append(forecast.Band, at(each.Upper))
			lower = append(lower, at(each.Lower))
		}
	}
	slices.Reverse(lower)
	forecast.Band = append(forecast.Band, lower...)
	forecast.Legend = "forecast, RMSE " + number(math.Sqrt(squares/float64(len(all))))
	if lower != nil {
		forecast.Legend += ", with its " + strconv.FormatFloat(100*f.Level, 'g', 3, 64) + "% interval"
	}
	if len(truth.Line) <= maxDots {
		truth.Dots = truth.Line
		forecast.Dots = forecast.Line
	}
	title := f.Target
	if name != "" {
		title += " of " + name
	}
	return chart{
		Title: fmt.Sprintf("%s, %s ahead", title, counted(ahead+1, "step")), Series: []series{truth, forecast}, Wide: true,
		X: timeAxis(all, first, ahead), Y: linearAxis(heights, ""),
	}
}

// timeAxis labels the forecasts from first on with their times, or else counts them.
func timeAxis(all []Forecast, first, ahead int) axis {
	a := countingAxis("time step", first+ahead+1, len(all)+ahead)
	if all[first].Times == nil {
		return a
	}
	// The labels keep clear of the ends, and of each other on a phone.
	const room = 40
	count := len(all) - first
	labels := min(count, maxIntervals, max(1, room/(len(all[first].Times[ahead])+1)))
	a.Title = ""
	a.Ticks = nil
	for label := range labels {
		i := first + count*(2*label+1)/(2*labels)
		a.Ticks = append(a.Ticks, tick{all[i].Times[ahead], float64(i + ahead + 1)})
	}
	return a
}
