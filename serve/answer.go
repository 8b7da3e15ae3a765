package serve

import (
	"encoding/json"
	"net"
	"slices"

	"github.com/origo/origo/internal/readout"
)

// An answer is built whole, so that a failure still has its status, and a slow reader holds no net.
type answer struct {
	entries net.Buffers
	notices []string
	size    int
	buffer  lease
	speller readout.Speller
}

func (a *answer) add(e readout.Entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	a.size += len(text) + 1
	if a.size > a.speller.Limit {
		return a.speller.TooLarge
	}
	if len(a.entries) > 0 {
		a.entries = append(a.entries, []byte(","))
	}
	a.entries = append(a.entries, text)
	return a.buffer.resize(a.size)
}

func (a *answer) notice(line string) {
	a.notices = append(a.notices, truncated(line, maxMessageBytes))
}

func (a *answer) send(c *client) error {
	end := []byte("]}\n")
	if a.notices != nil {
		end = slices.Concat([]byte(`],"notices":`), readout.Marshal(a.notices), []byte("}\n"))
	}
	c.w.Header().Set("Content-Type", "application/json")
	parts := slices.Concat(net.Buffers{[]byte(`{"predictions":[`)}, a.entries, net.Buffers{end})
	_, err := parts.WriteTo(c)
	return err
}
