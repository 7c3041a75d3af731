// Package extension does work after a Lambda function has answered, by an in-process extension.
// Lambda sends the response on at once, and freezes the process only when the extension too asks for the next event.
package extension

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"hoplink/internal/analytics/click"
)

// shutdownTime is a little less than Lambda allows after SIGTERM.
const shutdownTime = 450 * time.Millisecond

// Start runs the function, and returns only if it cannot.
func Start(handler lambda.Handler, worker click.Publisher) error {
	api := client{base: "http://" + os.Getenv("AWS_LAMBDA_RUNTIME_API") + "/2020-01-01/extension"}
	// Registering must come before the runtime asks for its first event.
	registered, err := api.call(http.MethodPost, "/register", "Lambda-Extension-Name", "hop", `{"events":["INVOKE"]}`)
	if err != nil {
		return fmt.Errorf("register the extension: %w", err)
	}

	responded := make(chan struct{}, 1)
	go settleAfterEachResponse(api, registered.Get(identifierHeader), responded, worker)

	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go func() {
		<-terminated
		stop(worker, 0)
	}()

	lambda.Start(signalling{handler: handler, responded: responded})
	return nil
}

// settleAfterEachResponse keeps the process from being frozen until the worker is done, by asking for the next event only then.
func settleAfterEachResponse(api client, identifier string, responded <-chan struct{}, worker click.Publisher) {
	for {
		if _, err := api.call(http.MethodGet, "/event/next", identifierHeader, identifier, ""); err != nil {
			slog.Error("ask for the next event", "err", err)
			stop(worker, 1)
		}
		<-responded
		worker.Settle(context.Background())
	}
}

func stop(worker click.Publisher, exitCode int) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
	worker.Close(ctx)
	cancel()
	os.Exit(exitCode)
}

// signalling is a handler that reports on a channel when each of its responses has been sent.
type signalling struct {
	handler   lambda.Handler
	responded chan<- struct{}
}

// Invoke relies on the runtime library cancelling an invocation's context once it has posted the response.
func (s signalling) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	context.AfterFunc(ctx, func() { s.responded <- struct{}{} })
	return s.handler.Invoke(ctx, payload)
}

const identifierHeader = "Lambda-Extension-Identifier"

// client calls the Extensions API. It has no timeout: the call for the next event lasts for as long as the process is frozen.
type client struct{ base string }

func (c client) call(method, path, header, value, body string) (http.Header, error) {
	request, err := http.NewRequest(method, c.base+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set(header, value)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the Extensions API answered %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return response.Header, err
}
