package main

import (
	"testing"

	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestASmallNetIsNearTheLimitOfLargeOnes(t *testing.T) {
	if got, err := capacity(t.Context(), testdevice.CPU(t, 1), "hebb", 120); err != nil || !(got > 0.11 && got < 0.19) {
		t.Errorf("got %v, %v; theory gives 0.138", got, err)
	}
}
