package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/data/internal/notice"
)

const (
	// stallTimeout is how long a mirror may send nothing. One that sends anything has no deadline.
	stallTimeout = 30 * time.Second
	// A download that has begun outlasts a short loss of the network: it tries the mirrors
	// this often with no gain, a pause apart.
	maxIdleRounds = 3
	retryPause    = 2 * time.Second
)

// A transfer fetches one file. All mirrors hold the same bytes, so each carries on where the last stopped.
type transfer struct {
	File
	notice.Notifier
	client *http.Client

	content []byte
	longest int // that content has been, which a server that starts again must beat
}

// from tries the mirrors in turn, and again for as long as that gets further.
func (t *transfer) from(ctx context.Context, mirrors []string) ([]byte, error) {
	failures := make([]error, len(mirrors))
	for idleRounds := 0; ; {
		before := t.longest
		for i, mirror := range mirrors {
			err := t.fromMirror(ctx, mirror+t.Name)
			if err == nil || ctx.Err() != nil {
				return t.content, err
			}
			failures[i] = fmt.Errorf("downloading %s: %w", mirror+t.Name, err)
		}
		idleRounds++
		if t.longest > before {
			idleRounds = 0
		}
		if len(t.content) == 0 || idleRounds == maxIdleRounds {
			return nil, errors.Join(failures...)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(idleRounds) * retryPause):
		}
	}
}

// fromMirror completes and verifies the content. A mirror that fails loses none of what others gave.
func (t *transfer) fromMirror(ctx context.Context, url string) error {
	if len(t.content) > 0 {
		t.Logf("downloading %s, from byte %d", url, len(t.content))
	} else {
		t.Logf("downloading %s", url)
	}
	got := &reply{content: t.content}
	err := got.receive(ctx, t.client, url)
	t.longest = max(t.longest, len(got.content))
	if err != nil {
		if len(got.content) > len(t.content) {
			t.content = got.content
		}
		return err
	}
	err = t.verify(got.content)
	switch {
	case err == nil:
		t.content = got.content
	case !got.isWhole && len(t.content) > 0: // the wrong bytes may be another mirror's
		t.content = nil
		return t.fromMirror(ctx, url)
	}
	return err
}

// A reply adds a mirror's bytes to those that came before.
type reply struct {
	content  []byte
	isWhole  bool // the mirror started from the beginning, whatever it was asked
	watchdog *time.Timer
}

func (r *reply) Write(p []byte) (int, error) {
	if int64(len(r.content)+len(p)) > files.MaxBytes {
		r.content = nil
		return 0, fmt.Errorf("it is over %d GiB", files.MaxBytes>>30)
	}
	r.watchdog.Reset(stallTimeout)
	r.content = append(r.content, p...)
	return len(p), nil
}

// receive reads until the mirror has no more.
func (r *reply) receive(ctx context.Context, client *http.Client, url string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.watchdog = time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing came for %v", stallTimeout)) })
	defer r.watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	// Otherwise net/http unpacks a .gz that a server labels as an encoding.
	request.Header.Set("Accept-Encoding", "identity")
	if len(r.content) > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", len(r.content)))
	}
	response, err := client.Do(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusOK:
		r.content = nil
		r.isWhole = true
	case response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return nil
	case !strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", len(r.content))):
		return errors.New(response.Status)
	}
	if _, err := io.Copy(r, response.Body); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}
