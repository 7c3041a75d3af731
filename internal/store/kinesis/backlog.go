package kinesis

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awskinesis "github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"hoplink/internal/store/stream"
)

// Backlog looks at what waits in a stream.
type Backlog struct {
	Config aws.Config
	Name   string
	// ReadThrough returns the last record that the reader has taken from a shard, or nothing.
	ReadThrough func(ctx context.Context, shard string) (stream.Sequence, error)
}

// FirstArrival returns when the oldest record arrived that has not been read, or the zero time.
func (b Backlog) FirstArrival(ctx context.Context) (first time.Time, err error) {
	client := awskinesis.NewFromConfig(b.Config)
	listed, err := client.ListShards(ctx, &awskinesis.ListShardsInput{StreamName: &b.Name})
	if err != nil {
		return first, fmt.Errorf("list the shards of %s: %w", b.Name, err)
	}
	for _, shard := range listed.Shards {
		arrived, err := b.firstIn(ctx, client, *shard.ShardId)
		if err != nil {
			return first, fmt.Errorf("look into %s of %s: %w", *shard.ShardId, b.Name, err)
		}
		if first.IsZero() || !arrived.IsZero() && arrived.Before(first) {
			first = arrived
		}
	}
	return first, nil
}

func (b Backlog) firstIn(ctx context.Context, client *awskinesis.Client, shard string) (time.Time, error) {
	// A quiet shard gives empty pages, and takes five calls a second, some of which the aggregator needs.
	const mostPages, pause = 40, 400 * time.Millisecond
	through, err := b.ReadThrough(ctx, b.Config.Region+"/"+shard)
	if err != nil {
		return time.Time{}, err
	}
	start := &awskinesis.GetShardIteratorInput{StreamName: &b.Name, ShardId: &shard, ShardIteratorType: types.ShardIteratorTypeTrimHorizon}
	if through != "" {
		start.ShardIteratorType, start.StartingSequenceNumber = types.ShardIteratorTypeAfterSequenceNumber, new(string(through))
	}
	opened, err := client.GetShardIterator(ctx, start)
	if err != nil {
		return time.Time{}, err
	}
	for next, pages := opened.ShardIterator, 0; next != nil && pages < mostPages; pages++ {
		page, err := client.GetRecords(ctx, &awskinesis.GetRecordsInput{ShardIterator: next, Limit: new(int32(1))})
		switch {
		case err != nil:
			return time.Time{}, err
		case len(page.Records) > 0:
			return aws.ToTime(page.Records[0].ApproximateArrivalTimestamp), nil
		case aws.ToInt64(page.MillisBehindLatest) == 0:
			return time.Time{}, nil
		}
		next = page.NextShardIterator
		time.Sleep(pause)
	}
	return time.Time{}, nil
}
