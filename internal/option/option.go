// Package option reads the string pairs that configure a handle.
package option

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wirecol/wirecol/internal/fault"
)

// Parser hands out typed values. Asking for a key declares it, so Finish knows
// the valid keys without a second list. After a bad value the getters return
// defaults, and Finish reports the first fault.
type Parser struct {
	given map[string][]string
	known []string
	err   error
}

// NewParser returns a parser of the given options.
func NewParser(given map[string][]string) *Parser { return &Parser{given: given} }

// Has reports whether key was given. It does not declare the key.
func (p *Parser) Has(key string) bool { return len(p.given[key]) > 0 }

// Fail records a fault that the getters cannot see, such as two options that
// exclude each other.
func (p *Parser) Fail(format string, args ...any) {
	if p.err == nil {
		p.err = fault.New(fault.BadArgument, format, args...)
	}
}

// List returns every value of a key that may be repeated.
func (p *Parser) List(key string) []string {
	p.known = append(p.known, key)
	return slices.Clone(p.given[key])
}

func (p *Parser) one(key string) (string, bool) {
	values := p.List(key)
	if len(values) > 1 {
		p.Fail("option %s takes one value, and was given %d", key, len(values))
	}
	if len(values) != 1 {
		return "", false
	}
	return values[0], true
}

// String returns free text.
func (p *Parser) String(key, fallback string) string {
	if value, ok := p.one(key); ok {
		return value
	}
	return fallback
}

// Choice returns one of the choices. The first is the default.
func (p *Parser) Choice(key string, choices ...string) string {
	value := p.String(key, choices[0])
	if !slices.Contains(choices, value) {
		p.Fail("option %s cannot be %q; the valid values are %s", key, value, strings.Join(choices, ", "))
		return choices[0]
	}
	return value
}

// Bool returns "true" or "false" as a bool.
func (p *Parser) Bool(key string, fallback bool) bool {
	return p.Choice(key, strconv.FormatBool(fallback), strconv.FormatBool(!fallback)) == "true"
}

// Int returns a whole number from low to high.
func (p *Parser) Int(key string, fallback, low, high int) int {
	text, ok := p.one(key)
	if !ok {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		p.Fail("option %s cannot be %q; it takes a whole number from %d to %d", key, text, low, high)
		return fallback
	}
	return n
}

// Float returns a number from low to high.
func (p *Parser) Float(key string, fallback, low, high float64) float64 {
	text, ok := p.one(key)
	if !ok {
		return fallback
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || x < low || x > high {
		p.Fail("option %s cannot be %q; it takes a number from %v to %v", key, text, low, high)
		return fallback
	}
	return x
}

var sizeUnits = map[string]int{"": 1, "b": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}

// Size returns a count of bytes from low to high, such as 4096 or 64MiB.
func (p *Parser) Size(key string, fallback, low, high int) int {
	text, ok := p.one(key)
	if !ok {
		return fallback
	}
	suffix := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(text, suffix))
	unit := sizeUnits[strings.ToLower(strings.TrimSpace(suffix))]
	if err != nil || unit == 0 || n > high/unit || n*unit < low {
		p.Fail("option %s cannot be %q; it takes %d to %d bytes, as a number that may end in KiB, MiB or GiB",
			key, text, low, high)
		return fallback
	}
	return n * unit
}

// Finish reports a key that nobody asked for, or else the first bad value.
func (p *Parser) Finish() error {
	slices.Sort(p.known)
	p.known = slices.Compact(p.known)
	for _, key := range slices.Sorted(maps.Keys(p.given)) {
		if !slices.Contains(p.known, key) {
			return fault.New(fault.BadArgument, "unknown option %q; the valid options are %s",
				key, strings.Join(p.known, ", "))
		}
	}
	return p.err
}
