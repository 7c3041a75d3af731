package kinesis_test

import (
	"context"
	"testing"

	"hoplink/internal/store/kinesis"
	"hoplink/internal/store/stream"
	"hoplink/internal/testkit/emulator"
	"hoplink/internal/testkit/storetest"
)

func TestABacklogIsWhatFollowsTheReadersPlace(t *testing.T) {
	endpoint := storetest.Require(t, "HOP_MOTO_URL")
	backend := storetest.AWS(t, endpoint)
	config, err := emulator.Config(endpoint)
	storetest.Must(t, err)
	places := map[string]stream.Sequence{}
	backlog := kinesis.Backlog{Config: config, Name: backend.Names.Clicks}
	backlog.ReadThrough = func(_ context.Context, shard string) (stream.Sequence, error) { return places[shard], nil }
	wantWaiting := func(want bool) {
		t.Helper()
		if first, err := backlog.FirstArrival(t.Context()); err != nil || first.IsZero() == want {
			t.Errorf("the first arrival is %v (%v), and a click waits: %v", first, err, want)
		}
	}

	wantWaiting(false)
	storetest.Must(t, backend.Clicks.Publish(t.Context(), "producer", []byte("click")))
	wantWaiting(true)
	storetest.Must(t, backend.Deliver(t.Context(), func(_ context.Context, batch stream.Batch) error {
		places[batch.Shard] = batch.Records[len(batch.Records)-1].Sequence
		return nil
	}))
	wantWaiting(false)
}
