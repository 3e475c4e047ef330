package bench

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	rounds    = 7
	warmUp    = 100 * time.Millisecond
	roundTime = 40 * time.Millisecond
)

func measure(index int, c Case) ([]result, error) {
	job, err := c.Load()
	if reason, ok := errors.AsType[Skip](err); ok {
		return []result{{Contender: "wirecol", Role: Ours, Skipped: string(reason)}}, nil
	}
	if err != nil {
		return nil, err
	}
	if err := job.Agree(); err != nil {
		return nil, fmt.Errorf("the outputs differ: %w", err)
	}
	results, err := alternate(job)
	if err != nil {
		return nil, err
	}
	for i := range results {
		r := &results[i]
		if r.PeakRSS, err = peakRSS(index, i); err != nil {
			return nil, err
		}
		if r.Role == Ours {
			r.Target, r.Note = c.Target, c.Note
			if c.Wall {
				r.Clock = "wall"
			}
		}
	}
	return results, nil
}

// alternate gives each contender one turn a round, and each round another
// starter, so that a drift in the machine's speed falls on all alike.
func alternate(job Job) ([]result, error) {
	results := make([]result, len(job.Contenders))
	calls := make([]func() error, len(job.Contenders))
	for i, contender := range job.Contenders {
		var err error
		if calls[i], err = contender.Prepare(); err == nil {
			_, err = repeat(calls[i], warmUp)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", contender.Name, err)
		}
		results[i] = result{
			Contender: contender.Name, Role: contender.Role,
			InputBytes: float64(job.Bytes) / float64(job.Rows), Allocations: new(float64),
		}
	}
	for round := range rounds {
		for turn := range calls {
			i := (round + turn) % len(calls)
			runtime.GC() // nobody pays for another's garbage
			cost, err := repeat(calls[i], roundTime)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", results[i].Contender, err)
			}
			rows, r := float64(cost.calls*job.Rows), &results[i]
			r.CPU = append(r.CPU, float64(cost.cpu)/rows)
			r.Wall = append(r.Wall, float64(cost.wall)/rows)
			*r.Allocations += float64(cost.allocations) / rows / rounds
		}
	}
	return results, nil
}

type cost struct {
	calls       int
	cpu, wall   time.Duration
	allocations uint64
}

func repeat(call func() error, atLeast time.Duration) (cost, error) {
	var c cost
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	cpu, start := cpuTime(), time.Now()
	for ; c.wall < atLeast; c.wall = time.Since(start) {
		if err := call(); err != nil {
			return c, err
		}
		c.calls++
	}
	c.cpu = cpuTime() - cpu
	runtime.ReadMemStats(&after)
	c.allocations = after.Mallocs - before.Mallocs
	return c, nil
}

// cpuTime counts every thread of the process, so garbage collection is included.
func cpuTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}
