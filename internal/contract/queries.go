package contract

// These queries serve several operations. The others are beside their documents.

// InTeam names the team that a request is about.
type InTeam struct {
	Team string `query:"team" doc:"One of your teams, or for an admin any. By default your default one."`
}

// Paged names a page of a list.
type Paged struct {
	Cursor string `query:"cursor" doc:"The value of next on the page before."`
}

// OfLink completes the code in a path.
type OfLink struct {
	Domain string `query:"domain" doc:"The link's domain. By default the main one."`
}

// Defaults stand in for what a body leaves out.
type Defaults struct {
	Domain string `query:"domain" doc:"The domain of a link that names none."`
	InTeam
}

// OnDomains limits a list to a domain.
type OnDomains struct {
	Domain string `query:"domain" doc:"A domain, or * for all. By default the main one."`
}

// TeamLinks names a team's links on a domain.
type TeamLinks struct {
	InTeam
	OnDomains
}

// DomainPage names a page of a list that covers all teams.
type DomainPage struct {
	OnDomains
	Paged
}

// DeletedQuery names a page of a team's deleted links.
type DeletedQuery struct {
	LinkFilter
	Paged
}

// WhichLink tells apart the links that have had one code.
type WhichLink struct {
	ID string `query:"id" doc:"Which link to restore or erase, if several have had the code."`
}

// DeleteQuery says how a link is deleted.
type DeleteQuery struct {
	Erase Optional[string] `query:"erase" type:"boolean" doc:"Also remove its destinations, title, history and clicks, with no way back."`
	WhichLink
}

// Confirmation guards the deletion of a team.
type Confirmation struct {
	Confirm string `query:"confirm" doc:"The team's name again."`
}

// QRStyle asks how a QR code is drawn.
type QRStyle struct {
	Format     string           `query:"format" doc:"png or svg. By default png."`
	Size       string           `query:"size" type:"integer" doc:"64 to 4,096 pixels. By default 512."`
	Color      string           `query:"color" doc:"The colour of the squares, such as 1a237e. By default black."`
	Background string           `query:"background" doc:"A much lighter colour. By default white."`
	Level      string           `query:"level" doc:"The error correction: L, M, Q or H. By default M, or H with a logo."`
	Logo       Optional[string] `query:"logo" type:"boolean" doc:"Put the logo of the link's domain in the middle."`
	Track      Optional[string] `query:"track" type:"boolean" doc:"Add ?qr to the address, so that scans count under the trigger qr."`
}

// QRArchiveQuery asks for the QR codes of all links that match.
type QRArchiveQuery struct {
	LinkFilter
	QRStyle
}
