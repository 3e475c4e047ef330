package decoder

import (
	"encoding/binary"
	"slices"

	"github.com/wirecol/wirecol/decoder/internal/format"
	"github.com/wirecol/wirecol/internal/cache"
	"github.com/wirecol/wirecol/internal/confluent"
	"github.com/wirecol/wirecol/internal/fault"
	"github.com/wirecol/wirecol/internal/kafka"
	"github.com/wirecol/wirecol/internal/source"
)

// The values of unknown_schema.
const (
	unknownFail   = "fail"
	unknownReject = "reject"
	unknownReader = "reader"
)

// maxBoundReaders bounds the Avro writer schemas that one worker keeps resolved.
const maxBoundReaders = 100

// verdict is what becomes of the messages that have one frame.
type verdict struct {
	reader format.Reader // nil is the plan's own
	reject *fault.Error
}

// unframer is a worker's state for prefix=confluent.
type unframer struct {
	frame    confluent.Frame
	verdicts map[string]verdict // by the frame's bytes, for one job
	bound    *cache.Cache[*writerSchema, verdict]
	bodies   [][]byte
}

// unframe gives a job its bodies, and the readers and faults that the frames imply.
func (w *worker) unframe(j *job, records []kafka.Meta) error {
	w.bodies = slices.Grow(w.bodies[:0], len(j.messages))[:len(j.messages)]
	j.bodies = w.bodies
	defer clear(w.verdicts) // an unknown id may be known by the next call
	consulted := w.writers.consulted()
	for i := 0; i < len(j.messages); {
		message := j.messages[i]
		if j.bodies[i] = message; message == nil || j.faults != nil && j.faults[i] != nil {
			i++
			continue
		}
		var header []byte
		if records != nil {
			header = records[i].Headers.Last(confluent.ValueHeader)
		}
		framed := message
		if header != nil {
			framed = header
		}
		if reject := w.frame.Parse(framed, w.writers.format == source.Protobuf); reject != nil {
			if header != nil {
				reject.Path, reject.Offset = confluent.ValueHeader, fault.Nowhere
			}
			j.reject(i, reject)
			i++
			continue
		}
		frame, end := framed[:w.frame.Size], i+1
		if header == nil {
			j.bodies[i] = message[len(frame):]
			end += stripRun(frame, j.messages[end:], j.bodies[end:], after(records, end))
		}
		if consulted {
			if err := w.judgeRun(j, frame, i, end); err != nil {
				return err
			}
		}
		i = end
	}
	return nil
}

func after(records []kafka.Meta, n int) []kafka.Meta { return records[min(n, len(records)):] }

// stripRun takes the frame off the messages that begin with it, and returns how
// many do. Nearly all of a topic's messages go this way.
func stripRun(frame []byte, messages, bodies [][]byte, records []kafka.Meta) int {
	size := len(frame)
	var first, all [8]byte
	copy(first[:], frame)
	copy(all[:min(size, 8)], "\xff\xff\xff\xff\xff\xff\xff\xff")
	word, mask := binary.LittleEndian.Uint64(first[:]), binary.LittleEndian.Uint64(all[:])
	bodies = bodies[:len(messages)]
	for i, m := range messages {
		if size <= 8 && len(m) >= 8 {
			if binary.LittleEndian.Uint64(m)&mask != word {
				return i
			}
		} else if len(m) < size || string(m[:size]) != string(frame) {
			return i
		}
		if i < len(records) && len(records[i].Headers) > 0 && records[i].Headers.Last(confluent.ValueHeader) != nil {
			return i
		}
		bodies[i] = m[size:]
	}
	return len(messages)
}

// judgeRun applies the verdict on the frame just parsed to the messages from up to to.
func (w *worker) judgeRun(j *job, frame []byte, from, to int) error {
	v, known := w.verdicts[string(frame)]
	if !known {
		var err error
		if v, err = w.judge(); err != nil {
			return err
		}
		w.verdicts[string(frame)] = v
	}
	if v == (verdict{}) {
		return nil
	}
	if v.reader != nil && j.readers == nil {
		j.readers = make([]format.Reader, len(j.messages))
	}
	for i := from; i < to; i++ {
		if v.reject != nil {
			j.reject(i, v.reject)
		} else {
			j.readers[i] = v.reader
		}
	}
	return nil
}

// judge looks up the frame just parsed. An error fails the call: only the
// registry's own word that an id does not exist may cost a message.
func (w *worker) judge() (verdict, error) {
	id := w.frame.ID
	writer, err := w.writers.find(id)
	switch unknown := isUnknownSchema(err); {
	case unknown && w.unknownSchema == unknownReader:
		return verdict{}, nil
	case unknown && w.unknownSchema == unknownReject:
		return verdict{reject: fault.Reject(fault.UnknownSchema, "", fault.Nowhere, "%v", err)}, nil
	case unknown:
		return verdict{}, fault.New(fault.Retriable, "%w; with unknown_schema=reject such a message is a reject", err)
	case err != nil:
		return verdict{}, fault.New(fault.From(err).Status, "%v: %w", id, err)
	case writer.format != w.writers.format:
		return wrongType("%v is a schema of type %q, not %s", id, writer.format, w.writers.format), nil
	case writer.avro != nil:
		return w.bound.Get(writer, func() (verdict, error) { return w.bind(writer.avro, id.String()) })
	}
	switch name := writer.outline.Message(w.frame.Indexes); name {
	case w.format.Name():
		return verdict{}, nil
	case "":
		return wrongType("%v has no message at the indexes %v", id, w.frame.Indexes), nil
	default:
		return wrongType("the message is a %q (%v), not a %s", name, id, w.format.Name()), nil
	}
}

// bind resolves a writer schema onto the plan's.
func (w *worker) bind(writer []byte, name string) (verdict, error) {
	reader, err := w.format.Bind(w.builder.Root, writer)
	if err != nil && fault.From(err).Status != fault.Internal {
		return wrongType("%s cannot be read as %s: %v", name, w.format.Name(), err), nil
	}
	return verdict{reader: reader}, err
}

func wrongType(format string, args ...any) verdict {
	return verdict{reject: fault.Reject(fault.WrongType, "", fault.Nowhere, format, args...)}
}

// looksFramed reports whether a message that failed begins like a Confluent
// frame. Any Avro message may begin with 00, so only a small id counts there.
func (w *worker) looksFramed(message []byte) bool {
	var frame confluent.Frame
	indexed := w.writers.format == source.Protobuf
	return len(message) > 1 && message[0] <= 1 && frame.Parse(message, indexed) == nil &&
		(indexed || frame.ID.Number > 0 && frame.ID.Number < 1<<24)
}
