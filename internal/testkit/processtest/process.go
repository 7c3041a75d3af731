package processtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"hoplink/internal/testkit/storetest"
)

// Process is a running program.
type Process struct {
	t     testing.TB
	cmd   *exec.Cmd
	ended chan struct{}
}

func start(t testing.TB, cmd *exec.Cmd) *Process {
	storetest.Must(t, cmd.Start())
	p := &Process{t: t, cmd: cmd, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Stop reports the status.
		close(p.ended)
	}()
	t.Cleanup(func() { p.Stop(os.Kill) })
	return p
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stop sends a signal, waits for the end, and returns the exit status.
func (p *Process) Stop(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal) // It may have ended already.
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}

func (p *Process) procPath(file string) string {
	return filepath.Join("/proc", strconv.Itoa(p.PID()), file)
}

func (p *Process) proc(file string) string {
	data, err := os.ReadFile(p.procPath(file))
	storetest.Must(p.t, err)
	return string(data)
}

// CPU returns the processor time used so far. It needs Linux.
func (p *Process) CPU() (used time.Duration) {
	threads, _ := filepath.Glob(p.procPath("task/*/schedstat")) // The pattern is valid.
	for _, thread := range threads {
		figures, _ := os.ReadFile(thread) // It may just have ended, which Go's threads seldom do.
		running, _, _ := strings.Cut(string(figures), " ")
		nanoseconds, _ := strconv.ParseInt(running, 10, 64)
		used += time.Duration(nanoseconds)
	}
	return used
}

// MemoryMB returns a figure of /proc/PID/status, such as VmRSS or VmHWM. It needs Linux.
func (p *Process) MemoryMB(name string) float64 { return megabytes(p.proc("status"), name) }

// ResetPeak has the figure VmHWM begin anew.
func (p *Process) ResetPeak() {
	storetest.Must(p.t, os.WriteFile(p.procPath("clear_refs"), []byte("5"), 0))
}

func megabytes(status, name string) float64 {
	_, rest, _ := strings.Cut(status, name+":")
	figure, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kilobytes, _ := strconv.ParseFloat(figure, 64) // A process that is ending has no such line, and holds nothing.
	return kilobytes * 1024 / 1e6
}

// PeakMB runs a program that must succeed, and returns the most memory that it was seen to hold. It needs Linux.
func PeakMB(t testing.TB, cmd *exec.Cmd) (peak float64) {
	p := start(t, cmd)
	for {
		select {
		case <-p.ended:
			if !cmd.ProcessState.Success() {
				t.Fatalf("%v: %v", cmd.Args, cmd.ProcessState)
			}
			return peak
		case <-time.After(200 * time.Millisecond):
			status, _ := os.ReadFile(p.procPath("status")) // It may just have ended.
			peak = max(peak, megabytes(string(status), "VmHWM"))
		}
	}
}
