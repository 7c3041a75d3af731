package processtest

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// Server is a running hop serve, and a client of it with the admin's key.
type Server struct {
	*Process
	hoptest.Client

	log *logEnd
}

// logEnd keeps the end of what a program has printed.
type logEnd struct {
	mu   sync.Mutex
	text []byte
}

func (l *logEnd) Write(data []byte) (int, error) {
	const kept = 64 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text[max(len(l.text)-kept, 0):], data...)
	return len(data), nil
}

// Log returns the end of what the server has printed.
func (s Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return string(s.log.text)
}

// Serve starts hop serve on a free port.
func Serve(t testing.TB, hop, dataDir string, flags ...string) Server {
	return Listen(t, exec.Command(hop, append([]string{"serve", "--addr", "127.0.0.1:0", "--data", dataDir}, flags...)...))
}

// Listen starts a program that names its address in its first line.
func Listen(t testing.TB, cmd *exec.Cmd) Server {
	t.Helper()
	output, into, err := os.Pipe()
	storetest.Must(t, err)
	cmd.Env = append(cmd.Env, "HOP_ADMIN_KEY="+hoptest.AdminKey)
	cmd.Stdout = into
	cmd.Stderr = into
	process := start(t, cmd)
	storetest.Must(t, into.Close())

	lines := bufio.NewReader(output)
	first, _ := lines.ReadString('\n')
	log := &logEnd{}
	go func() {
		defer output.Close()
		_, _ = io.Copy(log, lines)
	}()

	address := regexp.MustCompile(`running at (http://127\.0\.0\.1:\d+)`).FindStringSubmatch(first)
	if address == nil {
		t.Fatalf("%s did not start: %s", cmd.Path, first)
	}
	client := hoptest.Client{T: t, Base: address[1], Key: hoptest.AdminKey, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	return Server{Process: process, Client: client, log: log}
}
