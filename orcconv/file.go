package orcconv

import (
	"bufio"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/wirecol/wirecol/internal/fault"
	"github.com/wirecol/wirecol/internal/orccrew"
	"github.com/wirecol/wirecol/internal/orcmeta"
	"github.com/wirecol/wirecol/internal/orcstream"
	"github.com/wirecol/wirecol/internal/version"
)

// A file lays out the magic, the stripes and the tail.
type file struct {
	*settings
	columns []*column // parents before children; the first is the root
	out     *counter
	buffer  *bufio.Writer // joins small streams into fewer writes; it keeps the first error
	footer  orcmeta.Footer
	// metadata is the section that holds the statistics of every stripe.
	metadata *orcstream.Stream
	tail     int // about the size of the footer and the postscript

	rows        int // in the open stripe
	held        int
	bytesPerRow int // 0 until a row is written
}

// A counter counts the bytes that a sink took.
type counter struct {
	sink    io.Writer
	written int
}

func (c *counter) Write(data []byte) (int, error) {
	n, err := c.sink.Write(data)
	if c.written += n; err == nil && n < len(data) {
		err = io.ErrShortWrite
	}
	return n, err
}

func newFile(sink io.Writer, columns []*column, metadata arrow.Metadata, s *settings) *file {
	s.config.Crew = orccrew.New(s.threads)
	f := &file{
		settings: s, columns: columns, out: &counter{sink: sink}, metadata: orcstream.NewStream(&s.config),
		footer: orcmeta.Footer{
			ContentSize: len(orcmeta.Magic), Schema: columns[0].Type, Metadata: pairs(metadata),
			RowIndexStride: s.stride, HybridCalendar: s.hybridCalendar, Software: "wirecol " + version.Release,
		},
	}
	for _, c := range columns {
		f.footer.Statistics = append(f.footer.Statistics, &c.file)
	}
	f.buffer = bufio.NewWriterSize(f.out, 32<<10)
	_, _ = f.buffer.WriteString(orcmeta.Magic)
	return f
}

// put writes a closed stream and returns its size. flush reports any error.
func (f *file) put(s *orcstream.Stream) int {
	_, _ = s.WriteTo(f.buffer)
	return s.Size()
}

func (f *file) putMessage(m orcmeta.Message) int {
	s := orcstream.NewStream(&f.config)
	defer s.Reset()
	s.Append(m)
	s.Close()
	return f.put(s)
}

func (f *file) flush() error {
	if err := f.config.Crew.Err(); err != nil {
		return err
	}
	if err := f.buffer.Flush(); err != nil {
		return fault.New(fault.IO, "cannot write the ORC file: %w", err)
	}
	return nil
}

func (f *file) finish() error {
	if err := f.writeStripe(); err != nil {
		return err
	}
	f.metadata.Close()
	metadataSize := f.put(f.metadata)
	footerSize := f.putMessage(f.footer.Marshal())
	_, _ = f.buffer.Write(orcmeta.Postscript(metadataSize, footerSize, int(f.config.Codec), f.config.BlockSize))
	return f.flush()
}

// estimate returns about the size of the file if it were finished now.
func (f *file) estimate() int {
	// What a stripe costs beyond its values: per column, its streams' headers, its last
	// row group and its statistics, and then its line in the footer.
	const postscript, perStripe = 28, 12
	perColumn := 56
	if f.config.Codec == orcstream.None {
		perColumn = 80
	}
	if f.tail == 0 {
		footer := f.footer.Marshal()
		part, stored := f.config.Sample(footer)
		f.tail = len(footer)*stored/part + postscript
	}
	n := f.footer.ContentSize + f.metadata.Estimate() + f.tail + perStripe*len(f.footer.Stripes)
	if f.rows > 0 {
		for _, c := range f.columns {
			n += c.estimate() + perColumn
		}
	}
	return n
}

// reset recycles all the buffers.
func (f *file) reset() {
	for _, c := range f.columns {
		c.reset()
	}
	f.metadata.Reset()
}
