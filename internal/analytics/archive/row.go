package archive

import (
	"hoplink/internal/contract"
)

// Row is a click as a part has it. The columns that most questions need are side by side, so that one request fetches them.
type Row struct {
	ID         string `parquet:"id,plain"`
	HopID      string `parquet:"hop_id,plain"`
	Variant    string `parquet:"variant,dict"`
	ShortURL   string `parquet:"short_url,dict"`
	ExternalID string `parquet:"external_id,dict"`
	TeamID     string `parquet:"team_id,dict"`
	Code       string `parquet:"code,dict"`
	Domain     string `parquet:"domain,dict"`
	LinkID     string `parquet:"link_id,dict"`
	// At is in milliseconds.
	At  int64 `parquet:"at,timestamp(millisecond),delta"`
	Bot bool  `parquet:"bot"`
	// Visitor is a keyed hash of the address and the user agent.
	Visitor int64 `parquet:"visitor,plain,uncompressed"`
	contract.ClickNames
}

// The columns that a scan reads, besides those of the dimensions.
const (
	codeColumn        = "code"
	domainColumn      = "domain"
	linkColumn        = "link_id"
	timeColumn        = "at"
	botColumn         = "bot"
	regionColumn      = "region"
	visitorColumn     = "visitor"
	variantColumn     = "variant"
	destinationColumn = "destination"
)
