package serve

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/base/settings"
)

func TestALazyDeadlinePassesOnTimeAndCanBeMoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer func() { _ = far.Close() }()
		deadline := &lazyDeadline{arm: near.SetReadDeadline}
		go func() {
			for range 200 {
				time.Sleep(armEvery)
				deadline.armIfNear()
			}
		}()

		for _, wait := range []time.Duration{-time.Second, time.Second, time.Minute + time.Millisecond, 10 * time.Second} {
			began := time.Now()
			if err := errors.Join(deadline.set(began.Add(time.Millisecond)), deadline.set(began.Add(wait))); err != nil {
				t.Fatal(err)
			}
			if _, err := near.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(began) != max(wait, 0) {
				t.Errorf("a deadline in %v gave %v after %v", wait, err, time.Since(began))
			}
		}
		time.Sleep(200 * armEvery)
	})
}

func TestAClientThatNeverFinishesItsHeadersIsCutOff(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defaults, _ := settings.Define()
	stall := func(running Running) {
		defer stop()
		conn, err := net.Dial("tcp", strings.TrimPrefix(running.Address, "http://"))
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = conn.Close() }()
		_, writeErr := io.WriteString(conn, "GET /menu HTTP/1.1\r\n")
		deadlineErr := conn.SetReadDeadline(time.Now().Add(2 * time.Minute))
		_, readErr := io.ReadAll(conn)
		if err := errors.Join(writeErr, deadlineErr, readErr); err != nil {
			t.Errorf("the server did not close the connection: %v", err)
		}
	}
	if err := Run(ctx, Options{Addr: "127.0.0.1:0", DataDir: t.TempDir(), Settings: *defaults, Ready: stall}); err != nil {
		t.Error(err)
	}
}
