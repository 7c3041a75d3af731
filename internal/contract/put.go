package contract

// OutcomeHeader says what a PUT of a link has done.
const OutcomeHeader = "Hop-Outcome"

// The values of OutcomeHeader.
const (
	PutCreated   = "created"
	PutChanged   = "changed"
	PutUnchanged = "unchanged"
)

// WantedLink is all of a link as it is to be. It can be a Link as Hop has given it.
type WantedLink struct {
	LinkFields
	Code        string `json:"code,omitempty" doc:"If it is given, it must be the one in the path."`
	Alias       string `json:"alias,omitempty" doc:"The same."`
	Domain      string `json:"domain,omitempty" doc:"By default the main one."`
	Team        string `json:"team,omitempty" doc:"The team that gets a new link, and that must have one that exists."`
	HasPassword bool   `json:"hasPassword,omitempty" doc:"Refuse the request, rather than leave the link without a password."`
	reportedFields
}

// reportedFields are those of a Link that no request can set. A PUT passes over them.
type reportedFields struct {
	ID            string   `json:"id,omitempty" doc:"Ignored."`
	ShortURL      string   `json:"shortUrl,omitempty" doc:"Ignored."`
	State         string   `json:"state,omitempty" doc:"Ignored."`
	Clicks        int64    `json:"clicks,omitempty" doc:"Ignored."`
	Bots          int64    `json:"bots,omitempty" doc:"Ignored."`
	LastClickedAt string   `json:"lastClickedAt,omitempty" doc:"Ignored."`
	CreatedAt     string   `json:"createdAt,omitempty" doc:"Ignored."`
	CreatedBy     string   `json:"createdBy,omitempty" doc:"Ignored."`
	Blocked       string   `json:"blocked,omitempty" doc:"Ignored, but a new link that has it must be disabled."`
	Stopped       string   `json:"stopped,omitempty" doc:"The same."`
	FormerViewers []string `json:"formerViewers,omitempty" doc:"Ignored."`
	Renews        bool     `json:"renews,omitempty" doc:"Ignored."`
	Swept         bool     `json:"swept,omitempty" doc:"Ignored."`
	DomainRemoved bool     `json:"domainRemoved,omitempty" doc:"Ignored."`
}
