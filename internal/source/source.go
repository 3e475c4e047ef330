// Package source finds the schema that a decoder or an encoder is opened with:
// in the caller's bytes, in .proto files, or in a schema registry.
package source

import (
	"cmp"

	"github.com/wirecol/wirecol/internal/fault"
	"github.com/wirecol/wirecol/internal/option"
	"github.com/wirecol/wirecol/internal/protoschema"
)

// The formats.
const (
	Protobuf = "protobuf"
	Avro     = "avro"
)

// Options say where the schema is.
type Options struct {
	Format  string // "" if not given: then a registry decides, or it is protobuf
	Message string
	Proto   []string
	Include []string
}

// ParseOptions reads the options of this package.
func ParseOptions(p *option.Parser) Options {
	o := Options{
		Format:  p.Choice("format", Protobuf, Avro),
		Message: p.String("message", ""),
		Proto:   p.List("proto"),
		Include: p.List("include"),
	}
	if !p.Has("format") {
		o.Format = ""
	}
	if o.Format == Avro && len(o.Proto) > 0 {
		p.Fail("option proto does not go with format=avro")
	}
	return o
}

// Schema is a schema that needs nothing else to be compiled.
type Schema struct {
	Format  string // Protobuf or Avro
	Message string // may be empty
	Bytes   []byte // a FileDescriptorSet or FileDescriptorProto, or Avro JSON; may be the caller's own bytes
}

// Resolve returns the schema that given and the options describe.
func Resolve(given []byte, o Options) (Schema, error) {
	s := Schema{Format: cmp.Or(o.Format, Protobuf), Message: o.Message, Bytes: given}
	var err error
	switch {
	case len(given) > 0 && len(o.Proto) > 0:
		err = fault.New(fault.BadArgument, "a schema was given both as bytes and with the option proto; give one")
	case len(o.Proto) > 0:
		s.Bytes, err = protoschema.Compile(o.Proto, o.Include)
	case len(given) == 0:
		err = fault.New(fault.BadSchema, "no schema was given: pass its bytes, or the option proto, or registry_url and subject")
	}
	return s, err
}
