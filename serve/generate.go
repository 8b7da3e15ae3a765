package serve

import (
	"bytes"
	"cmp"
	"errors"
	"image/png"
	"net/http"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/readout"
	"github.com/origo/origo/models"
)

// The limits of POST /generate.
const (
	maxPromptBytes = 64 << 10
	maxSymbols     = 1 << 14
	maxPictures    = 64
)

// generateRequest has the options of "origo sample", and its defaults.
type generateRequest struct {
	Prompt      string  `json:"prompt"`
	Count       int     `json:"count"`
	Temperature float64 `json:"temperature"`
	TopK        int     `json:"top_k"`
	Label       string  `json:"label"`
	Steps       int     `json:"steps"`
	Seed        uint64  `json:"seed"`
}

// generate streams text, or answers with a sheet of pictures.
func (h *handler) generate(c *client, body []byte) error {
	r := generateRequest{Temperature: 0.8, Seed: 1}
	if text := jsonOf(body); len(text) > 0 {
		if err := unmarshal(text, &r); err != nil {
			return err
		}
	}
	limit := maxSymbols
	memory := int64(len(r.Prompt)) * bytesPerTextByte
	if h.info.Schema.Kind != data.Text || slices.Contains(h.info.Functions, "sample") {
		limit = maxPictures
		memory += h.batchMemory(min(cmp.Or(max(0, r.Count), limit), limit))
	}
	if r.Count > limit {
		return overLimit(`"count" is %d, and the limit is %d`, r.Count, limit)
	}
	opts := models.SampleOptions{Prompt: r.Prompt, Count: r.Count, Temperature: r.Temperature, TopK: r.TopK, Label: r.Label, Steps: r.Steps, Seed: r.Seed}
	var sheet bytes.Buffer
	err := h.with(c.ctx, memory, func(net *engine.Net) error {
		pictures, err := models.Stream(c.ctx, textStream{c}, net, opts)
		if pictures == nil {
			return err
		}
		return png.Encode(&sheet, readout.ContactSheet(pictures))
	})
	if err != nil || sheet.Len() == 0 {
		return err
	}
	buffer := lease{from: h.answers}
	defer buffer.end()
	if err := buffer.resize(sheet.Len()); err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "image/png")
	_, err = sheet.WriteTo(c)
	return err
}

// textStream sends each write at once.
type textStream struct{ *client }

func (s textStream) Write(p []byte) (int, error) {
	if !s.isAnswered {
		s.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	n, err := s.client.Write(p)
	if err != nil {
		return n, err
	}
	err = s.connection.Flush()
	if errors.Is(err, http.ErrNotSupported) {
		return n, nil
	}
	return n, err
}
