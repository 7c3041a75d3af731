package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/term"
)

var errDeclined = errors.New("nothing was changed")

// CanAsk reports whether someone is there to answer.
func (c *Console) CanAsk() bool {
	_, isTerminal := Terminal(c.In)
	return isTerminal
}

// Confirm asks a question on the terminal, and fails unless the answer is yes.
func (c *Console) Confirm(ctx context.Context, question string) error {
	fmt.Fprint(c.Err, harmless(question), " [y/N] ")
	answers := make(chan string, 1)
	go func() { // A read of the terminal cannot be interrupted.
		answer, _ := bufio.NewReader(c.In).ReadString('\n') // The end of the input is a no.
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return errDeclined
	}
}

// ConfirmPreview is confirm after a preview of many changes. With nobody to answer it declines, unless the answer is piped in.
func (c *Console) ConfirmPreview(ctx context.Context, question string) error {
	err := c.Confirm(ctx, question)
	if c.CanAsk() {
		return err
	}
	fmt.Fprintln(c.Err)
	if errors.Is(err, errDeclined) {
		return fmt.Errorf("%w: add --yes to go ahead without being asked", err)
	}
	return err
}

// Ask reads one line, with a prompt if the input is a terminal. It returns an empty string at the end of the input.
func (c *Console) Ask(input *bufio.Reader, prompt string, isSecret bool) string {
	descriptor, isTerminal := Terminal(c.In)
	if isTerminal {
		fmt.Fprint(c.Err, prompt)
	}
	if isTerminal && isSecret {
		secret, _ := term.ReadPassword(descriptor)
		c.Warn("")
		return string(secret)
	}
	line, _ := input.ReadString('\n')
	return strings.TrimSpace(line)
}
