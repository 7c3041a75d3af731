// Package kinesisstream adapts Kinesis, and Lambda's deliveries from it, to the stream port.
package kinesisstream

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"hoplink/internal/stream"
)

// Publisher writes to one stream.
type Publisher struct {
	client *kinesis.Client
	name   string
}

// NewPublisher returns a publisher for the stream with that name.
func NewPublisher(config aws.Config, name string) *Publisher {
	// The producer retries by itself, with whatever has piled up meanwhile. Only a dead connection is retried here,
	// and at once: a function that has been frozen often finds that Kinesis has closed the one it kept.
	retryer := retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.Retryables = 2, []retry.IsErrorRetryable{retry.RetryableConnectionError{}}
		o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
	})
	return &Publisher{kinesis.NewFromConfig(config, func(o *kinesis.Options) { o.Retryer = retryer }), name}
}

// Publish implements stream.Publisher.
func (p *Publisher) Publish(ctx context.Context, partitionKey string, data []byte) error {
	_, err := p.client.PutRecord(ctx, &kinesis.PutRecordInput{StreamName: &p.name, PartitionKey: &partitionKey, Data: data})
	return err
}

// Consume turns a stream handler into a Lambda handler. Lambda delivers one shard per event.
func Consume(handle stream.Handler) func(context.Context, events.KinesisEvent) error {
	return func(ctx context.Context, event events.KinesisEvent) error {
		if len(event.Records) == 0 {
			return nil
		}
		first := event.Records[0]
		shard, _, _ := strings.Cut(first.EventID, ":")
		batch := stream.Batch{Shard: first.AwsRegion + "/" + shard, Records: make([]stream.Record, len(event.Records))}
		for i, record := range event.Records {
			batch.Records[i] = stream.Record{
				Sequence: stream.Sequence(record.Kinesis.SequenceNumber),
				Arrived:  record.Kinesis.ApproximateArrivalTimestamp.Time,
				Data:     record.Kinesis.Data,
			}
		}
		return handle(ctx, batch)
	}
}
