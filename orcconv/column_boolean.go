package orcconv

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/wirecol/wirecol/internal/arrowcheck"
	"github.com/wirecol/wirecol/internal/orcmeta"
	"github.com/wirecol/wirecol/internal/orcstream"
)

type booleanEncoder struct {
	streams
	column *column
	data   *orcstream.Bits
}

func asBoolean(c *column) {
	data := orcstream.NewBits(&c.config)
	c.Kind, c.values = orcmeta.Boolean, &booleanEncoder{streams{{orcmeta.Data, data}}, c, data}
}

func (e *booleanEncoder) write(_ *scratch, data arrow.ArrayData, items selection) {
	bitmap, trues := arrowcheck.Buffer(data, 1), 0
	for from := 0; from < items.n; from += orcstream.WordBits {
		part := items.slice(from, min(from+orcstream.WordBits, items.n))
		word := selectBits(bitmap, part)
		e.data.Add(word, part.n)
		trues += bits.OnesCount64(word)
	}
	e.column.group.AddTotal(trues)
}
