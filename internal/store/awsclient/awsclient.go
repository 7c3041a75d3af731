// Package awsclient is the HTTP client that Hop gives the AWS SDK.
package awsclient

import (
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// answerTime is after how long a call is given up, so that the SDK tries it again on another connection.
const answerTime = 10 * time.Second

// New returns a client that keeps enough connections for a batch's concurrent calls.
func New() aws.HTTPClient {
	keepConnections := func(t *http.Transport) {
		t.MaxIdleConnsPerHost = 64
		t.ResponseHeaderTimeout = answerTime
	}
	return plainBodies{awshttp.NewBuildableClient().WithTransportOptions(keepConnections)}
}

// plainBodies hides the WriteTo of a request's body. The SDK closes the body when the response begins, and its WriteTo
// then fails. If net/http has not yet checked the body for its end, it drops the connection with the response unread,
// and the SDK repeats a call that had succeeded.
type plainBodies struct{ aws.HTTPClient }

func (c plainBodies) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = struct{ io.ReadCloser }{request.Body}
	}
	return c.HTTPClient.Do(request)
}
