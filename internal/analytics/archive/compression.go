package archive

import (
	"sync"

	"github.com/klauspost/compress/zstd"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"
)

// compression is zstd with a window to suit a page. The encoders of parquet-go take 16 MB each, and it may hold one for each processor.
type compression struct{ parquetzstd.Codec }

var encoder = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, // These options are valid.
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(512<<10), zstd.WithEncoderConcurrency(2),
		zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	return encoder
})

// Encode implements parquet-go's Codec.
func (*compression) Encode(to, page []byte) ([]byte, error) {
	return encoder().EncodeAll(page, to[:0]), nil
}
