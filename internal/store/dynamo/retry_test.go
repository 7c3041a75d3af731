package dynamo_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"hoplink/internal/store/dynamo"
	"hoplink/internal/store/table"
)

func TestARefundIsSentAgainOnlyIfItHadNoEffect(t *testing.T) {
	for _, c := range []struct {
		delta     int64
		status    int
		exception string
		wantCalls int64
	}{
		{1, http.StatusInternalServerError, "InternalServerError", 2},
		{-1, http.StatusInternalServerError, "InternalServerError", 1},
		{-1, http.StatusBadRequest, "ProvisionedThroughputExceededException", 2},
	} {
		var calls atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				w.WriteHeader(c.status)
				fmt.Fprintf(w, `{"__type":"com.amazonaws.dynamodb.v20120810#%s"}`, c.exception)
				return
			}
			fmt.Fprint(w, "{}")
		}))
		t.Cleanup(server.Close)
		client := dynamodb.New(dynamodb.Options{
			BaseEndpoint: &server.URL,
			Region:       "us-east-1",
			Credentials:  aws.AnonymousCredentials{},
			Retryer:      retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond),
		})

		_, err := dynamo.New(client, "links").Add(t.Context(), table.Addition{Key: table.Alone("quota"), Delta: c.delta})
		if calls.Load() != c.wantCalls || (err == nil) != (c.wantCalls == 2) {
			t.Errorf("%+v: %d calls, and then %v", c, calls.Load(), err)
		}
	}
}
