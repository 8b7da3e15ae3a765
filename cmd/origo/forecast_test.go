package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestSeveralSeriesAreTrainedTogetherAndForecastApart(t *testing.T) {
	sales := func(shop, day int) float64 { return float64((1 + 9*shop) * (20 + day%7)) }
	file := "date,shop,sales\n"
	for shop, name := range []string{"=1+1", "west"} {
		for day := range 70 {
			file += fmt.Sprintf("%s,%s,%v\n", time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("02/01/2006"), name, sales(shop, day))
		}
	}
	metrics := trainOn(t, file, "gru --epochs 4 --set hidden=4 --set horizon=2")
	if _, ok := metrics["coverage"]; !ok || !(metrics["test_rmse"] < 0.1) {
		t.Errorf("got %v", metrics)
	}
	rows := predictions(t, "predict whole data --threads 1")
	for i, want := range []string{"1 2024-03-11 '=1+1", "2 2024-03-12 '=1+1", "1 2024-03-11 west", "2 2024-03-12 west"} {
		row := rows[1+i]
		value := number(t, row[1])
		isBounded := number(t, row[4]) <= value && value <= number(t, row[5])
		if got := row[2] + " " + row[3] + " " + row[6]; got != want || !isBounded || math.Abs(value-sales(i/2, 70+i%2)) > 0.1 {
			t.Errorf("got %v, want %s", row, want)
		}
	}
	wantJSONLikeCSV(t, "predict whole data --threads 1")
	page := readText(t, "whole/report.html")
	for _, want := range []string{"sales of west, 2 steps ahead", "<polygon", "2024-03-0"} {
		if !strings.Contains(page, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}
