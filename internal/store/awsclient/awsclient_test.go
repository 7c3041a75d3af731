package awsclient

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// lateWriter is held up after each write, as a goroutine on a busy machine can be.
type lateWriter struct{ net.Conn }

func (c lateWriter) Write(data []byte) (int, error) {
	defer time.Sleep(100 * time.Millisecond)
	return c.Conn.Write(data)
}

func TestACallThatIsAnsweredAtOnceIsNotRepeated(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(300 * time.Millisecond)
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()

	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := net.Dial(network, address)
		return lateWriter{conn}, err
	}
	client := dynamodb.NewFromConfig(aws.Config{
		Region:       "us-east-1",
		BaseEndpoint: &server.URL,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient:   plainBodies{&http.Client{Transport: &http.Transport{DialContext: dial}}},
	})

	if _, err := client.ListTables(t.Context(), &dynamodb.ListTablesInput{}); err != nil || calls.Load() != 1 {
		t.Errorf("%d calls: %v", calls.Load(), err)
	}
}

func TestACallThatIsNeverAnsweredIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, far) }()
			return near, nil
		}
		transport := New().(plainBodies).HTTPClient.(*awshttp.BuildableClient).GetTransport()
		transport.DialContext, transport.Proxy = silent, nil
		request, _ := http.NewRequest(http.MethodGet, "http://127.0.0.1/", nil)
		start := time.Now()
		if _, err := transport.RoundTrip(request); err == nil || time.Since(start) != 10*time.Second { //nolint:bodyclose // There is none.
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
