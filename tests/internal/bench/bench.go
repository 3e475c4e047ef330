// Package bench times Go contenders side by side. tests/bench/README.md
// describes the method and the result format.
package bench

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Dir holds the workloads and the results, relative to the root of the checkout.
const Dir = "build/bench"

// A Role says what a contender's time is used for.
type Role string

// The roles. The ratio of a case is the fastest Peer's time over that of Ours.
const (
	Ours      Role = "ours"
	Peer      Role = "peer"
	Reference Role = "reference"
)

// A Contender is one way to do a case's job.
type Contender struct {
	Name string
	Role Role
	// Prepare does the untimed set-up, and returns the job.
	Prepare func() (func() error, error)
}

// A Job is what the contenders of a case all do.
type Job struct {
	Rows       int // the rows that one call handles
	Bytes      int // the input that one call reads, or 0
	Contenders []Contender
	// Agree fails unless the contenders' outputs are equal.
	Agree func() error
}

// A Case is one row of a table.
type Case struct {
	Workload string
	Variant  string
	Target   float64 // the ratio to reach, or 0
	Wall     bool    // judge by wall time, not CPU time
	Note     string
	// Load reads the input. It may return a Skip.
	Load func() (Job, error)
}

// Skip is the error of a case that cannot run here. It holds the reason.
type Skip string

func (s Skip) Error() string { return string(s) }

type result struct {
	Suite       string    `json:"suite"`
	Workload    string    `json:"workload"`
	Variant     string    `json:"variant"`
	Contender   string    `json:"contender"`
	Role        Role      `json:"role"`
	CPU         []float64 `json:"cpu_ns,omitempty"`
	Wall        []float64 `json:"wall_ns,omitempty"`
	Target      float64   `json:"target,omitempty"`
	Clock       string    `json:"clock,omitempty"`
	InputBytes  float64   `json:"input_bytes,omitempty"`
	PeakRSS     int64     `json:"peak_rss,omitempty"`
	Allocations *float64  `json:"allocations,omitempty"`
	Note        string    `json:"note,omitempty"`
	Skipped     string    `json:"skipped,omitempty"`
}

// Main is the whole of a benchmark command. It measures the cases that
// $WORKLOAD selects and replaces the suite's results.
func Main(suite string, cases []Case) {
	log.SetFlags(0)
	var err error
	if which := os.Getenv(aloneVariable); which != "" {
		err = runAlone(cases, which)
	} else {
		err = runSuite(suite, cases)
	}
	if err != nil {
		log.Fatalf("%s: %v", suite, err)
	}
}

func runSuite(suite string, cases []Case) error {
	selected := strings.FieldsFunc(os.Getenv("WORKLOAD"), func(r rune) bool { return r == ',' })
	var lines []byte
	for index, c := range cases {
		if len(selected) > 0 && !slices.Contains(selected, c.Workload) {
			continue
		}
		results, err := measure(index, c)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", c.Workload, c.Variant, err)
		}
		for _, r := range results {
			r.Suite, r.Workload, r.Variant = suite, c.Workload, c.Variant
			line, err := json.Marshal(r)
			if err != nil {
				return err
			}
			lines = append(append(lines, line...), '\n')
		}
		log.Printf("%s, %s, %s: %s", suite, c.Workload, c.Variant, summary(results))
	}
	dir := filepath.Join(Dir, "results")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, suite+".jsonl"), lines, 0o600)
}

func summary(results []result) string {
	var parts []string
	for _, r := range results {
		if r.Skipped != "" {
			return "skipped: " + r.Skipped
		}
		median := slices.Sorted(slices.Values(r.CPU))[len(r.CPU)/2]
		parts = append(parts, fmt.Sprintf("%s %.1f ns", r.Contender, median))
	}
	return strings.Join(parts, ", ")
}
