package main

import (
	"testing"

	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/recurrent"
)

func TestAnLSTMSolvesAShortProblem(t *testing.T) {
	// Remembering one of the two numbers would leave 1/12.
	if loss, err := squaredError(t.Context(), testdevice.CPU(t, 1), recurrent.LSTM, 12, 600); err != nil || !(loss < 0.02) {
		t.Errorf("got %v, %v", loss, err)
	}
}
