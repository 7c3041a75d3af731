package simulator

import (
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"hoplink/internal/store/stream"
)

// streamPort is an instance's way to the stream.
type streamPort struct{ from *Instance }

func (p streamPort) Publish(ctx context.Context, partitionKey string, data []byte) error {
	w := p.from.world
	data = bytes.Clone(data)
	_, err := call[struct{}]{label: "publish " + partitionKey, isWrite: true, isRepeatable: true, effect: func() (struct{}, error) {
		shard := &w.Shards[int(crc32.ChecksumIEEE([]byte(partitionKey)))%len(w.Shards)]
		sequence := stream.Sequence(strconv.Itoa(1 + len(*shard)))
		*shard = append(*shard, stream.Record{Sequence: sequence, Arrived: time.Now(), Data: data})
		return struct{}{}, nil
	}}.send(ctx, p.from)
	return err
}

// receiverPort is an instance's way to the world's Receiver.
type receiverPort struct{ from *Instance }

func (p receiverPort) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	arriving := request.Clone(request.Context())
	arriving.Body = io.NopCloser(bytes.NewReader(body))
	return call[*http.Response]{label: "post " + request.URL.Path, isWrite: true, effect: func() (*http.Response, error) {
		recorder := httptest.NewRecorder()
		p.from.world.Receiver.ServeHTTP(recorder, arriving)
		return recorder.Result(), nil
	}}.send(request.Context(), p.from)
}
