//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestServeFinishesItsRequestsOnSIGTERM(t *testing.T) {
	run, err := filepath.Abs("../../testdata/format1/runs/lines/finished")
	check(t, err)
	cmd := process(t, "", "serve "+run+" --device cpu --listen 127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	check(t, errors.Join(err, cmd.Start()))
	lines := bufio.NewScanner(stderr)
	await := func(text string) (rest string) {
		for lines.Scan() {
			if _, rest, found := strings.Cut(lines.Text(), text); found {
				return rest
			}
		}
		t.Fatalf("it never said %q", text)
		return ""
	}
	address := await("http://")
	if got := origoIn(t.Context(), "serve "+run+" --device cpu --listen "+address); got.status != exitBadInput || !strings.Contains(got.stderr, "--listen") {
		t.Errorf("a second server on the port gave %+v", got)
	}

	connection, err := net.Dial("tcp", address)
	check(t, err)
	defer func() { _ = connection.Close() }()
	answers := bufio.NewReader(connection)
	exchange := func(text string) *http.Response {
		_, err := io.WriteString(connection, text)
		check(t, err)
		response, err := http.ReadResponse(answers, nil)
		check(t, err)
		return response
	}
	// The server asks for the body only once the request has begun.
	exchange("POST /predict HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\nContent-Length: 28\r\n\r\n")
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	await("finishing")
	answer, err := io.ReadAll(exchange(`{"lines": ["the fine play"]}`).Body)
	if err != nil || !strings.Contains(string(answer), `"prediction":"pos"`) {
		t.Errorf("got %s, %v", answer, err)
	}
	check(t, cmd.Wait())
}
