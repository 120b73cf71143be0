package proc

import (
	"fmt"
	"os"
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
	u.CPU, err = p.cpu()
	return u, err
}

func (p *Process) cpu() (time.Duration, error) {
	const tick, userTimeField = 10 * time.Millisecond, 11 // counted after the command's name
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	var user, system int64
	_, err = fmt.Sscan(strings.Join(fields[userTimeField:], " "), &user, &system)
	return time.Duration(user+system) * tick, err
}
