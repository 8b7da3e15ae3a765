package models_test

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/testkit/testset"
)

func init() {
	small["gpt"] = smallCase{func(n int) *data.Set { return testset.Text(n, 13) }, settings{"layers": "2", "width": "12", "heads": "2"}}
	trials["gpt"] = trial{items: 4}
}
