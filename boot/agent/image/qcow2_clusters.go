package image

import (
	"bufio"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/lima-vm/go-qcow2reader/image/qcow2"
)

// The library has no zstd, and would make a new decoder for each cluster.
func init() {
	qcow2.SetDecompressor(qcow2.CompressionTypeZlib, pooled(func() *clusterDecoder {
		in, decoder := bufio.NewReader(nil), flate.NewReader(nil)
		return &clusterDecoder{decoder: decoder, reset: func(cluster io.Reader) error {
			in.Reset(cluster)
			return decoder.(flate.Resetter).Reset(in, nil)
		}}
	}))
	qcow2.SetDecompressor(qcow2.CompressionTypeZstd, pooled(func() *clusterDecoder {
		// The options are valid.
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(usualWindow))
		return &clusterDecoder{decoder: decoder, reset: decoder.Reset}
	}))
}

type clusterDecoder struct {
	decoder io.Reader
	reset   func(cluster io.Reader) error
	pool    *sync.Pool
}

func pooled(create func() *clusterDecoder) qcow2.Decompressor {
	pool := &sync.Pool{New: func() any { return create() }}
	return func(cluster io.Reader) (io.ReadCloser, error) {
		d := pool.Get().(*clusterDecoder)
		d.pool = pool
		return d, d.reset(cluster)
	}
}

// Read fills p. After a short read the library would unpack the cluster again from its start.
func (d *clusterDecoder) Read(p []byte) (int, error) { return io.ReadFull(d.decoder, p) }

func (d *clusterDecoder) Close() error {
	d.pool.Put(d)
	return nil
}
