package main

import (
	"bytes"
	"database/sql"
	"errors"
	"image"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"os"
)

// openParcels opens a SQLite database, and fills it only if it is new.
func openParcels(path string) (*sql.DB, error) {
	_, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	db, err := sql.Open("sqlite", path)
	if err != nil || !isNew {
		return db, err
	}
	return db, makeUp(db, 2000)
}

// makeUp writes parcels whose route needs both inputs. Only the photo shows that a parcel
// is fragile, and only the numbers that it is too much for a bike.
func makeUp(db *sql.DB, count int) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	_, err = tx.Exec("CREATE TABLE parcels (id INTEGER PRIMARY KEY, photo BLOB, kg REAL, cm REAL, route TEXT)")
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range count {
		kg := 20 * random.Float64()
		cm := 10 + 90*random.Float64()
		isFragile := random.IntN(2) == 0
		route := "bike"
		if kg+cm/10 > 15 {
			route = "van"
		}
		if isFragile {
			route = "careful " + route
		}
		photo, err := photograph(isFragile, random)
		if err != nil {
			return err
		}
		_, err = tx.Exec("INSERT INTO parcels (photo, kg, cm, route) VALUES (?, ?, ?, ?)", photo, kg, cm, route)
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

// photograph draws a strip of tape on noise, as a PNG file. It is upright on a fragile parcel.
func photograph(isFragile bool, random *rand.Rand) ([]byte, error) {
	photo := image.NewGray(image.Rect(0, 0, side, side))
	for i := range photo.Pix {
		photo.Pix[i] = uint8(random.IntN(100))
	}
	across := 2 + random.IntN(side-4)
	for along := range side {
		if isFragile {
			photo.Pix[along*side+across] = 255
		} else {
			photo.Pix[across*side+along] = 255
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, photo)
	return file.Bytes(), err
}
