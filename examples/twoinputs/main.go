// Twoinputs trains a net on a photo and two measurements of each parcel, which it reads from a
// database with a cursor. It is a module of its own, and uses only origo's public API.
//
//	go run . parcels.db RUN
//
// Where there is no such database, it makes one up.
package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "modernc.org/sqlite"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

const side = 16

var routes = []string{"bike", "van", "careful bike", "careful van"}

// The model keeps these names, and origo predict finds them in a CSV or an npz file.
var fields = []data.Field{
	{Name: "photo", DType: "uint8", Shape: []int{side, side, 1}},
	{Name: "size", DType: "float32", Shape: []int{2}, Columns: []string{"kg", "cm"}},
	{Name: "route", DType: "int32", Target: true, Classes: routes},
}

var model = engine.Model{
	Name: "parcels",
	Predict: func(in engine.Value) engine.Value {
		photo := layers.Conv(in.Field("photo"), "conv1", 8, 3, engine.ConvOptions{Stride: 2}).ReLU()
		photo = layers.Conv(photo, "conv2", 16, 3, engine.ConvOptions{Stride: 2}).ReLU()
		size := layers.BatchNorm(in.Field("size"), "units") // kilograms and centimetres differ in scale
		both := engine.Concat(1, layers.Flatten(photo), size)
		hidden := layers.Dense(both, "fc1", 32).ReLU().Named("features")
		return layers.Dense(hidden, "fc2", len(routes))
	},
	Phases: []engine.Phase{{Epochs: 10, Batch: 32, Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01, RateSchedule: engine.Cosine}}},
}

// load runs through the table once. With the rows in a fixed order, a run repeats and resumes exactly.
func load(ctx context.Context, db *sql.DB) (*data.Set, error) {
	rows, err := db.QueryContext(ctx, "SELECT photo, kg, cm, route FROM parcels ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	items := func(yield func(data.Item, error) bool) {
		for rows.Next() {
			var photo []byte
			var kg, cm float64
			var route string
			err := rows.Scan(&photo, &kg, &cm, &route)
			if !yield(data.Item{"photo": bytes.NewReader(photo), "size": []float64{kg, cm}, "route": route}, err) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
	return data.FromIterator(ctx, fields, items, data.IteratorOptions{})
}

// train fills a run folder, loads the model from it, and measures that on a fifth of the parcels.
func train(ctx context.Context, d *device.Device, db *sql.DB, dir string) (map[string]float64, error) {
	all, err := load(ctx, db)
	if err != nil {
		return nil, err
	}
	rest, test, err := all.Split(all.Len()/5, 1)
	if err != nil {
		return nil, err
	}
	trained, err := engine.Train(ctx, d, model, rest, engine.Options{Dir: dir, Test: test, Resume: true})
	if err != nil {
		return nil, err
	}
	trained.Close()
	net, err := engine.Load(d, dir)
	if err != nil {
		return nil, err
	}
	defer net.Close()
	return net.Evaluate(ctx, test)
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: twoinputs DATABASE RUN")
	}
	db, err := openParcels(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	d, err := device.Open("auto", device.Options{})
	if err != nil {
		log.Fatal(err)
	}
	measures, err := train(context.Background(), d, db, os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("test error %.1f%%\n", 100*measures["error"])
}
