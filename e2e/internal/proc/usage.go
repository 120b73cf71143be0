package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Usage is what a process has consumed.
type Usage struct {
	RSS, PeakRSS int64 // bytes
	Anonymous    int64 // the part of RSS that no file backs
	CPU          time.Duration
}

// Usage reads the process's consumption from Linux's /proc.
func (p *Process) Usage() (Usage, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return Usage{}, err
	}
	var u Usage
	for field, into := range map[string]*int64{"VmRSS:": &u.RSS, "VmHWM:": &u.PeakRSS, "RssAnon:": &u.Anonymous} {
		_, rest, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(rest, into); err != nil {
			return Usage{}, fmt.Errorf("read %s %w", field, err)
		}
		*into *= 1024
	}
	u.CPU, err = p.CPU()
	return u, err
}

// CPU adds up the user and system time of the process's threads. The scheduler
// counts it in nanoseconds, whereas /proc/PID/stat has only ticks of 10 ms.
func (p *Process) CPU() (total time.Duration, _ error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.PID())) // the pattern is valid
	for _, thread := range threads {
		var used time.Duration
		stat, _ := os.ReadFile(thread) // a thread may have ended since
		_, _ = fmt.Sscan(string(stat), &used)
		total += used
	}
	if total == 0 {
		return 0, fmt.Errorf("/proc has no CPU time for process %d", p.PID())
	}
	return total, nil
}

// BytesRead returns how much the process has read from files and sockets.
func (p *Process) BytesRead() (read int64, _ error) {
	counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", p.PID()))
	if err == nil {
		_, err = fmt.Sscanf(string(counts), "rchar: %d", &read)
	}
	return read, err
}
