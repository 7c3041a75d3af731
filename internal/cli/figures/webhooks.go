package figures

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/cli/console"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

// webhookCommands are the subcommands of hop webhooks.
type webhookCommands struct {
	*commands
	team            contract.InTeam
	events, headers []string
}

func (c *commands) webhooks() *cobra.Command {
	hooks := &webhookCommands{commands: c}
	create := console.Command("create URL", "Create a webhook, and print its secret this once", hooks.createOne)
	create.Flags().StringSliceVar(&hooks.events, "event", nil,
		"the `events` to send: link.clicked (the default), link.converted, link.created, link.edited, link.deleted")
	edit := console.Command("edit ID", "Replace a webhook's own headers", hooks.replaceHeaders)
	for _, subcommand := range []*cobra.Command{create, edit} {
		subcommand.Flags().StringArrayVar(&hooks.headers, "header", nil, "a `header` for every message, as in \"Authorization: Bearer abc\"")
	}
	_ = edit.MarkFlagRequired("header") // The flag exists.
	webhooks := console.WithList("webhooks", "Have your team's clicks and changes sent to your own application (owners)", hooks.listAll,
		create, edit,
		console.Command("show ID", "Show a webhook's lag, and its latest successes and failures", hooks.showOne),
		console.Command("test ID", "Send a signed message with no clicks", hooks.testOne),
		console.Command("pause ID", "Stop sending for now; its events wait", hooks.setPaused(true, "Paused.")),
		console.Command("resume ID", "Go on where it stopped", hooks.setPaused(false, "Resumed.")),
		console.Command("delete ID", "Delete a webhook", func(ctx context.Context, args []string) error {
			return c.SayDone(c.Hop().DeleteWebhook(ctx, args[0], hooks.team), "Deleted.")
		}),
	)
	webhooks.PersistentFlags().StringVar(&hooks.team.Team, "team", "", "the webhooks of this `team`; by default your default one")
	return webhooks
}

const webhookHeading = "ID STATE LAG URL EVENTS"

func webhookRow(hook contract.Webhook) []string {
	state := "active"
	switch {
	case hook.Paused:
		state = "paused"
	case hook.Failures > 0:
		state = "failing"
	case hook.Problem != "":
		state = "needs attention"
	}
	lag := "none"
	if hook.LagSeconds > 0 {
		lag = text.Duration(hook.LagSeconds)
	}
	return []string{hook.ID, state, lag, hook.URL, strings.Join(hook.Events, ",")}
}

func (w *webhookCommands) listAll(ctx context.Context, _ []string) error {
	found, err := w.Hop().ListWebhooks(ctx, w.team)
	if err != nil {
		return err
	}
	const hint = "No webhooks. Create one with: hop webhooks create URL"
	return console.Listing(w.Console, found, found.Webhooks, hint, webhookHeading, webhookRow)
}

func (w *webhookCommands) createOne(ctx context.Context, args []string) error {
	headers, err := contract.ParseHeaders(w.headers)
	if err != nil {
		return err
	}
	wanted := contract.NewWebhook{URL: args[0], Events: w.events, Headers: headers}
	hook, err := w.Hop().CreateWebhook(ctx, w.team, wanted)
	if err != nil {
		return err
	}
	return console.Output(w.Console, hook, func() {
		w.Warn("Created webhook %s. This is its secret, which is shown only once:", hook.ID)
		w.Print("%s", hook.Secret)
	})
}

func (w *webhookCommands) replaceHeaders(ctx context.Context, args []string) error {
	headers, err := contract.ParseHeaders(w.headers)
	if err != nil {
		return err
	}
	_, err = w.Hop().EditWebhook(ctx, args[0], w.team, contract.WebhookPatch{Headers: contract.Some(headers)})
	return w.SayDone(err, "Saved.")
}

func (w *webhookCommands) showOne(ctx context.Context, args []string) (err error) {
	var shown struct {
		contract.Webhook
		contract.Deliveries
	}
	if shown.Webhook, err = w.Hop().GetWebhook(ctx, args[0], w.team); err != nil {
		return err
	}
	if shown.Deliveries, err = w.Hop().ListDeliveries(ctx, args[0], w.team); err != nil {
		return err
	}

	return console.Output(w.Console, shown, func() {
		w.Table(strings.Fields(webhookHeading), webhookRow(shown.Webhook))
		if shown.Problem != "" {
			w.Print("%s", shown.Problem)
		}
		if !shown.RetryAt.IsZero() && !shown.Paused {
			w.Print("The next attempt is due at %s.", fieldtext.Moment(shown.RetryAt))
		}
		if attempts := shown.Deliveries.Deliveries; len(attempts) > 0 {
			w.Print("")
			w.Table(append([][]string{{"WHEN", "TYPE", "EVENTS", "RESULT"}}, lists.Convert(attempts, deliveryRow)...)...)
		}
	})
}

func deliveryRow(sent contract.Delivery) []string {
	events := sent.Clicks + sent.Conversions + sent.Links
	return []string{fieldtext.Moment(sent.At), sent.Type, strconv.Itoa(events), cmp.Or(sent.Error, answered(sent))}
}

func answered(sent contract.Delivery) string {
	return fmt.Sprintf("The receiver answered %d.", sent.Status)
}

func (w *webhookCommands) testOne(ctx context.Context, args []string) error {
	sent, err := w.Hop().TestWebhook(ctx, args[0], w.team)
	if err != nil {
		return err
	}
	if sent.Error != "" {
		return errors.New(sent.Error)
	}
	return console.Output(w.Console, sent, func() { w.Print("%s", answered(sent)) })
}

func (w *webhookCommands) setPaused(isPaused bool, notice string) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		patch := contract.WebhookPatch{Paused: contract.Some(isPaused)}
		hook, err := w.Hop().EditWebhook(ctx, args[0], w.team, patch)
		if err != nil {
			return err
		}
		return console.Output(w.Console, hook, func() { w.Warn("%s", notice) })
	}
}
