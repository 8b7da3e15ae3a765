package main

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/origo/origo/serve"
)

func post(t *testing.T, fixture, path string, body io.Reader) (int, string) {
	model, err := serve.Load("../../testdata/format1/" + fixture)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = model.Close() }()
	request, response := httptest.NewRequest("POST", path, body), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	handler(model).ServeHTTP(response, request)
	return response.Code, response.Body.String()
}

func TestAnswers(t *testing.T) {
	row := strings.NewReader(`{"rows": [{"weight": 2, "route": "sea", "price": 6}]}`)
	if code, body := post(t, "table.safetensors", "/predict", row); code != 200 || !strings.Contains(body, `"prediction":"light"`) {
		t.Errorf("a row gave %d %s", code, body)
	}
	if code, body := post(t, "images.safetensors", "/image", strings.NewReader("text")); code != 400 {
		t.Errorf("a text gave %d %s", code, body)
	}
	brightTop := image.NewGray(image.Rect(0, 0, 90, 90))
	copy(brightTop.Pix, bytes.Repeat([]byte{200}, 30*90))
	var file bytes.Buffer
	if err := png.Encode(&file, brightTop); err != nil {
		t.Fatal(err)
	}
	if code, body := post(t, "images.safetensors", "/image", &file); code != 200 || !strings.Contains(body, `"class":"top"`) {
		t.Errorf("an image gave %d %s", code, body)
	}
}
