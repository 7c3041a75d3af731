package dashboard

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
)

type webhooksView struct {
	frame
	contract.Webhooks
	Team  string
	Teams []option
	// Created is the secret of the webhook that the user has just created. It is empty otherwise.
	Created string
}

func (r *request) showWebhooks(refusal error) (err error) {
	view := webhooksView{
		frame:   r.frame("Webhooks", "webhooks", refusal),
		Team:    cmp.Or(r.FormValue("team"), r.caller.Team.Name),
		Created: r.createdSecret,
	}
	if view.Webhooks, err = r.Webhooks.List(r.Context(), r.caller, view.Team); err != nil {
		return err
	}
	if view.Teams, err = r.teamOptions(); err != nil {
		return err
	}
	if refusal == nil {
		view.Form = url.Values{contract.LinkClicked: {"on"}}
	}
	return render(r, "webhooks", view)
}

func (r *request) createWebhook() (outcome, error) {
	wanted := contract.NewWebhook{URL: r.PostFormValue("url"), Team: r.FormValue("team")}
	wanted.Events = slices.DeleteFunc(slices.Clone(contract.WebhookEvents), func(event string) bool { return !r.PostForm.Has(event) })
	if len(wanted.Events) == 0 {
		return outcome{}, problem.Invalid("events", "no_events", "Tick at least one kind of event.")
	}
	var err error
	if wanted.Headers, err = contract.ParseHeaders(strings.Split(r.PostFormValue("headers"), "\n")); err != nil {
		return outcome{}, err
	}
	created, err := r.Webhooks.Create(r.Context(), r.caller, wanted)
	return outcome{Secret: created.Secret}, err
}

type webhookView struct {
	frame
	Hook contract.Webhook
	contract.Deliveries
}

func (r *request) webhookName() webhook.Name {
	return webhook.Name{Team: r.FormValue("team"), ID: r.PathValue("id")}
}

func (r *request) showWebhook(refusal error) (err error) {
	view := webhookView{frame: r.frame("Webhook", "webhooks", refusal)}
	if view.Hook, err = r.Webhooks.Get(r.Context(), r.caller, r.webhookName()); err != nil {
		return err
	}
	if view.Deliveries, err = r.Webhooks.Deliveries(r.Context(), r.caller, r.webhookName()); err != nil {
		return err
	}
	return render(r, "webhook", view)
}

func (r *request) changeWebhook() (outcome, error) {
	name := r.webhookName()
	done := outcome{Location: withParameter("/app/webhooks/"+url.PathEscape(name.ID), "team", name.Team)}
	switch action := r.PostFormValue("action"); action {
	case "test":
		sent, err := r.Webhooks.Test(r.Context(), r.caller, name)
		done.Warning = sent.Error
		if sent.Error == "" {
			done.Notice = fmt.Sprintf("The receiver answered %d to the test.", sent.Status)
		}
		return done, err
	case "pause":
		_, err := r.Webhooks.Edit(r.Context(), r.caller, name, contract.WebhookPatch{Paused: contract.Some(true)})
		done.Notice = fmt.Sprintf("Paused. Clicks wait for up to %s, and changes to links for %d.",
			text.Counted(r.Settings.ClickLogDays, "day"), journal.NoticeDays)
		return done, err
	case "resume":
		_, err := r.Webhooks.Edit(r.Context(), r.caller, name, contract.WebhookPatch{Paused: contract.Some(false)})
		done.Notice = "Resumed. It goes on where it stopped."
		return done, err
	case "delete":
		return r.deleteWebhook(name, done.Location)
	}
	return outcome{}, errUnknownAction
}

func (r *request) deleteWebhook(name webhook.Name, back string) (outcome, error) {
	found, err := r.Webhooks.Get(r.Context(), r.caller, name)
	if err != nil {
		return outcome{}, err
	}
	if r.needsConfirmation() {
		return outcome{}, &question{
			Heading: "Delete this webhook?",
			Section: "webhooks",
			Items:   []string{found.URL},
			Detail:  "Events that are waiting for it will not be sent. To stop it for a while, pause it instead.",
			Yes:     "Delete",
			No:      "Keep",
			Back:    back,
		}
	}
	err = r.Webhooks.Delete(r.Context(), r.caller, name)
	return outcome{Location: withParameter("/app/webhooks", "team", name.Team), Notice: "Webhook deleted."}, err
}
