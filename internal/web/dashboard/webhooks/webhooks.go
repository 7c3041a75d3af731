package webhooks

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"hoplink/internal/analytics/webhook"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/journal"
	"hoplink/internal/web/dashboard/ui"
)

type webhooksView struct {
	ui.Frame
	contract.Webhooks
	Team  string
	Teams []ui.Option
	// Created is the secret of the webhook that the user has just created. It is empty otherwise.
	Created string
}

func (r *request) showWebhooks(refusal error) (err error) {
	view := webhooksView{
		Frame:   r.Frame("Webhooks", "webhooks", refusal),
		Team:    cmp.Or(r.FormValue("team"), r.Caller.Team.Name),
		Created: r.CreatedSecret,
	}
	if view.Webhooks, err = r.Webhooks.List(r.Context(), r.Caller, view.Team); err != nil {
		return err
	}
	if view.Teams, err = r.TeamOptions(); err != nil {
		return err
	}
	if refusal == nil {
		view.Form = url.Values{contract.LinkClicked: {"on"}}
	}
	return ui.Render(r.Page, "webhooks", view)
}

func (r *request) createWebhook() (ui.Outcome, error) {
	wanted := contract.NewWebhook{URL: r.PostFormValue("url"), Team: r.FormValue("team")}
	wanted.Events = slices.DeleteFunc(slices.Clone(contract.WebhookEvents), func(event string) bool { return !r.PostForm.Has(event) })
	if len(wanted.Events) == 0 {
		return ui.Outcome{}, problem.Invalid("events", "no_events", "Tick at least one kind of event.")
	}
	var err error
	if wanted.Headers, err = contract.ParseHeaders(strings.Split(r.PostFormValue("headers"), "\n")); err != nil {
		return ui.Outcome{}, err
	}
	created, err := r.Webhooks.Create(r.Context(), r.Caller, wanted)
	return ui.Outcome{Secret: created.Secret}, err
}

type webhookView struct {
	ui.Frame
	Hook contract.Webhook
	contract.Deliveries
}

func (r *request) webhookName() webhook.Name {
	return webhook.Name{Team: r.FormValue("team"), ID: r.PathValue("id")}
}

func (r *request) showWebhook(refusal error) (err error) {
	view := webhookView{Frame: r.Frame("Webhook", "webhooks", refusal)}
	if view.Hook, err = r.Webhooks.Get(r.Context(), r.Caller, r.webhookName()); err != nil {
		return err
	}
	if view.Deliveries, err = r.Webhooks.Deliveries(r.Context(), r.Caller, r.webhookName()); err != nil {
		return err
	}
	return ui.Render(r.Page, "webhook", view)
}

func (r *request) changeWebhook() (ui.Outcome, error) {
	name := r.webhookName()
	done := ui.Outcome{Location: ui.WithParameter("/app/webhooks/"+url.PathEscape(name.ID), "team", name.Team)}
	switch action := r.PostFormValue("action"); action {
	case "test":
		sent, err := r.Webhooks.Test(r.Context(), r.Caller, name)
		done.Warning = sent.Error
		if sent.Error == "" {
			done.Notice = fmt.Sprintf("The receiver answered %d to the test.", sent.Status)
		}
		return done, err
	case "pause":
		_, err := r.Webhooks.Edit(r.Context(), r.Caller, name, contract.WebhookPatch{Paused: contract.Some(true)})
		done.Notice = fmt.Sprintf("Paused. Clicks wait for up to %s, and changes to links for %d.",
			text.Counted(r.Settings.ClickLogDays, "day"), journal.NoticeDays)
		return done, err
	case "resume":
		_, err := r.Webhooks.Edit(r.Context(), r.Caller, name, contract.WebhookPatch{Paused: contract.Some(false)})
		done.Notice = "Resumed. It goes on where it stopped."
		return done, err
	case "delete":
		return r.deleteWebhook(name, done.Location)
	}
	return ui.Outcome{}, ui.ErrUnknownAction
}

func (r *request) deleteWebhook(name webhook.Name, back string) (ui.Outcome, error) {
	found, err := r.Webhooks.Get(r.Context(), r.Caller, name)
	if err != nil {
		return ui.Outcome{}, err
	}
	if r.NeedsConfirmation() {
		return ui.Outcome{}, &ui.Question{
			Heading: "Delete this webhook?",
			Section: "webhooks",
			Items:   []string{found.URL},
			Detail:  "Events that are waiting for it will not be sent. To stop it for a while, pause it instead.",
			Yes:     "Delete",
			No:      "Keep",
			Back:    back,
		}
	}
	err = r.Webhooks.Delete(r.Context(), r.Caller, name)
	return ui.Outcome{Location: ui.WithParameter("/app/webhooks", "team", name.Team), Notice: "Webhook deleted."}, err
}
