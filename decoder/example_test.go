package decoder_test

import (
	"fmt"
	"io"
	"log"

	"github.com/wirecol/wirecol/decoder"
	"github.com/wirecol/wirecol/orcconv"
)

func Example() {
	d, err := decoder.Open(nil, map[string][]string{"proto": {"../examples/shop.proto"}, "message": {"shop.Order"}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer d.Close()
	rows, rejects, err := d.TryDecode([][]byte{[]byte("\x08\x01\x12\x03Ada"), []byte("not a message")})
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Release()
	defer rejects.Release()
	record := rows.Record()
	defer record.Release()

	writer, err := orcconv.NewWriter(io.Discard, d.Schema(), nil)
	if err != nil {
		log.Fatal(err)
	}
	defer writer.Abort()
	if err = writer.Write(record); err == nil {
		err = writer.Close()
	}
	fmt.Println(record.Column(1), rejects.NumRows(), err)
	// Output: ["Ada"] 1 <nil>
}
