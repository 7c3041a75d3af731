package contract

import (
	"strings"
	"time"

	"hoplink/internal/base/problem"
)

// The types of a WebhookMessage.
const (
	LinkClicked   = "link.clicked"
	LinkConverted = "link.converted"
	LinkCreated   = "link.created"
	LinkEdited    = "link.edited"
	LinkDeleted   = "link.deleted"
	WebhookTest   = "webhook.test"
)

// WebhookEvents are the types that a webhook can ask for.
var WebhookEvents = []string{LinkClicked, LinkConverted, LinkCreated, LinkEdited, LinkDeleted}

// NewWebhook asks for a team's events to be sent to an address.
type NewWebhook struct {
	URL     string            `json:"url"`
	Events  []string          `json:"events,omitempty" doc:"link.clicked (the default), or link.converted, .created, .edited, .deleted."`
	Team    string            `json:"team,omitempty" doc:"By default your own."`
	Headers map[string]string `json:"headers,omitempty" doc:"Sent with every message, such as Authorization. The values are never shown."`
}

// WebhookPatch pauses or resumes a webhook, or replaces its headers.
type WebhookPatch struct {
	Paused  Optional[bool]              `json:"paused,omitzero" doc:"False also ends the wait after a failure."`
	Headers Optional[map[string]string] `json:"headers,omitzero" doc:"These replace all that it has."`
}

// Webhook is an address that a team's events are sent to.
type Webhook struct {
	ID          string    `json:"id"`
	URL         string    `json:"url"`
	Events      []string  `json:"events"`
	Secret      string    `json:"secret,omitempty" doc:"Shown once, when the webhook is created."`
	HeaderNames []string  `json:"headerNames,omitempty" doc:"Those of its own headers."`
	Problem     string    `json:"problem,omitempty" doc:"Why nothing arrives, or why the last attempt failed."`
	Team        string    `json:"team"`
	Paused      bool      `json:"paused"`
	CreatedBy   string    `json:"createdBy"`
	CreatedAt   time.Time `json:"createdAt"`

	LagSeconds int64     `json:"lagSeconds" doc:"How long the next event to be delivered has waited. 0 if none waits."`
	Failures   int       `json:"failures" doc:"Attempts that have failed since the last success."`
	RetryAt    time.Time `json:"retryAt,omitzero" doc:"When the wait after a failure ends, while it lasts."`
}

// Webhooks is a team's webhooks.
type Webhooks struct {
	Webhooks []Webhook `json:"webhooks"`
}

// Delivery is one attempt to send a message.
type Delivery struct {
	ID          string    `json:"id" doc:"The webhook-id header, which a retry keeps."`
	At          time.Time `json:"at"`
	Type        string    `json:"type"`
	Clicks      int       `json:"clicks"`
	Links       int       `json:"links,omitempty" doc:"The changes to links in the message."`
	Conversions int       `json:"conversions,omitempty"`
	Status      int       `json:"status,omitempty" doc:"The receiver's, if it answered."`
	Error       string    `json:"error,omitempty" doc:"Why the attempt failed. Absent after a success."`
}

// Deliveries is a webhook's latest successes and its latest failures, newest first.
type Deliveries struct {
	Deliveries []Delivery `json:"deliveries"`
}

// WebhookMessage is the body that a receiver gets.
type WebhookMessage struct {
	Type      string      `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      WebhookData `json:"data"`
}

// WebhookData is what has happened: clicks, conversions, or changes to links.
type WebhookData struct {
	Clicks      []Click      `json:"clicks,omitzero"`
	Conversions []Conversion `json:"conversions,omitzero"`
	Links       []LinkChange `json:"links,omitzero"`
}

// LinkChange is a link as it was just after it was created or edited, or just before it was deleted.
type LinkChange struct {
	// ID is that of the change, and the same in every message that has it.
	ID       string    `json:"id"`
	At       time.Time `json:"at"`
	By       string    `json:"by"`
	LinkID   string    `json:"linkId"`
	Code     string    `json:"code"`
	Domain   string    `json:"domain"`
	ShortURL string    `json:"shortUrl"`
	Team     string    `json:"team"`
	// ExternalID, URL, Title and Tags are left out once the link has been erased.
	ExternalID string   `json:"externalId,omitempty"`
	URL        string   `json:"url,omitempty"`
	Title      string   `json:"title,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	// Changed names the fields that an edit has changed.
	Changed  []string `json:"changed,omitempty"`
	Restored bool     `json:"restored,omitempty"`
	Erased   bool     `json:"erased,omitempty"`
}

// ParseHeaders reads lines such as "Authorization: Bearer abc", and passes empty ones over.
func ParseHeaders(lines []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, line := range lines {
		name, value, hasColon := strings.Cut(line, ":")
		if hasColon {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if strings.TrimSpace(line) != "" {
			return nil, problem.Invalid("headers", "invalid_header", "A header is a name, a colon and a value, as in Authorization: Bearer abc.")
		}
	}
	return headers, nil
}
