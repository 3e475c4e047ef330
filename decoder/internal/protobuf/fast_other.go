//go:build !amd64 || purego

package protobuf

func fast(c *cursor) { fastPortable(c) }

func (*action) link() {}
