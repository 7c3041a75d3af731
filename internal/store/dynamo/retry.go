package dynamo

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hoplink/internal/base/chance"
)

var errContended = errors.New("DynamoDB is still busy after every retry")

// retryContended repeats a write for as long as it collides with a transaction, or is a transaction that is throttled.
// If the write's condition does not hold, it returns refused.
func retryContended(ctx context.Context, refused error, write func() error) error {
	for attempt := 0; ; attempt++ {
		if err := backOff(ctx, attempt); err != nil {
			return err
		}
		err := write()
		if isFailedCondition(err) {
			return refused
		}
		if !isContention(err) {
			return err
		}
	}
}

func isFailedCondition(err error) bool {
	_, failed := errors.AsType[*types.ConditionalCheckFailedException](err)
	return failed || isCancelledFor(err, "ConditionalCheckFailed")
}

func isContention(err error) bool {
	_, collided := errors.AsType[*types.TransactionConflictException](err)
	return collided || isCancelledFor(err, "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded")
}

// isCancelledFor reports whether err is that of a transaction which was cancelled for any of these reasons.
func isCancelledFor(err error, codes ...string) bool {
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	if !ok {
		return false
	}
	return slices.ContainsFunc(cancelled.CancellationReasons, func(reason types.CancellationReason) bool {
		return slices.Contains(codes, aws.ToString(reason.Code))
	})
}

// atMostOnce has the SDK send a call again only if it was throttled, and so has had no effect.
func atMostOnce(options *dynamodb.Options) { options.Retryer = throttleRetryer{options.Retryer} }

type throttleRetryer struct{ aws.Retryer }

func (throttleRetryer) IsErrorRetryable(err error) bool {
	return retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}

// backOff waits before every attempt but the first. It is for the failures that the SDK does not retry by itself.
func backOff(ctx context.Context, attempt int) error {
	const maxAttempts = 12
	switch {
	case attempt == 0:
		return nil
	case attempt >= maxAttempts:
		return errContended
	}
	longestWait := min(10*time.Millisecond<<attempt, 500*time.Millisecond)
	select {
	case <-time.After(chance.Under(longestWait)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
