// Server puts a model into a program's own HTTP server: the routes of "origo serve", and one more.
//
//	origo train lenet --out runs/garments
//	go run ./examples/server runs/garments
//	curl --data-binary @shirt.png localhost:8080/predict
//	curl --data-binary @shirt.png localhost:8080/image
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/serve"
)

func main() {
	address := flag.String("address", "localhost:8080", "where to listen")
	flag.Parse()
	model, err := serve.Load(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving %s on %s", model.Info().Name, *address)
	server := &http.Server{Addr: *address, Handler: handler(model), ReadTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func handler(model *serve.Model) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", serve.NewHandler(model, serve.Limits{}))
	mux.HandleFunc("POST /image", func(w http.ResponseWriter, r *http.Request) {
		prediction, err := model.PredictImage(http.MaxBytesReader(w, r.Body, 32<<20))
		if err != nil {
			status := http.StatusInternalServerError
			if errors.Is(err, engine.ErrInput) {
				status = http.StatusBadRequest
			}
			http.Error(w, err.Error(), status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(prediction); err != nil {
			log.Print(err)
		}
	})
	return mux
}
