package linkstore

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"hoplink/internal/base/named"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/link"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

const linkPrefix = "link#"

func linkKey(name link.Name) table.Key  { return table.Alone(linkPrefix + name.Key()) }
func aliasKey(name link.Name) table.Key { return table.Alone("alias#" + name.Folded().Key()) }

func nameOf(item table.Item) link.Name {
	return link.NameOfKey(strings.TrimPrefix(item.Partition, linkPrefix))
}

// record is the stored form of a link. Its name is in the key.
type record struct {
	ID      string `json:"id"`
	IsAlias bool   `json:"alias,omitzero"`
	link.Fields
	ExpiryKind     link.ExpiryKind `json:"expiry,omitzero"`
	CreatedBy      named.Ref       `json:"by,omitzero"`
	CreatedAt      time.Time       `json:"created,omitzero"`
	UpdatedAt      time.Time       `json:"updated,omitzero"`
	InQuota        bool            `json:"quota,omitzero"`
	QuotaTeam      string          `json:"quotaTeam,omitzero"`
	ImportedClicks int64           `json:"importedClicks,omitzero"`
	LimitCut       int64           `json:"limitCut,omitzero"`
	GraceFrom      time.Time       `json:"graceFrom,omitzero"`
	Bars           []string        `json:"bars,omitempty"`
	RetiredAt      time.Time       `json:"retired,omitzero"`
	Lapsed         bool            `json:"lapsed,omitzero"`
	Erased         bool            `json:"erased,omitzero"`
	Lost           bool            `json:"lost,omitzero"`
	FormerTeams    []named.Ref     `json:"formerTeams,omitempty"`
}

// pointer leads to a link from a folded alias, from a team and URL, or from a bar.
type pointer struct {
	// LinkKey is the Key of the link's name.
	LinkKey string `json:"code"`
	// Imported means that the link was created for a row of an import.
	Imported bool `json:"imported,omitzero"`
	// Spellings are, under a folded name, the case-sensitive codes that were imported with it.
	Spellings []string `json:"spellings,omitempty"`
}

func (p pointer) name() link.Name { return link.NameOfKey(p.LinkKey) }

var (
	linkKind  = table.Kind{Name: "link", Newest: 3}
	aliasKind = table.RecordKind[pointer]{Name: "alias", Newest: 1}
)

// formatOf keeps a release from serving or rewriting a link that uses something which it does not know.
func formatOf(l link.Link) int {
	if l.PathURL != "" || len(l.Needs) > 0 {
		return 3
	}
	return 2
}

func recordOf(l link.Link) record {
	return record{
		ID:             l.ID,
		IsAlias:        l.IsAlias,
		Fields:         l.Fields,
		ExpiryKind:     l.ExpiryKind,
		CreatedBy:      l.CreatedBy,
		CreatedAt:      l.CreatedAt,
		UpdatedAt:      l.UpdatedAt,
		InQuota:        l.InQuota,
		QuotaTeam:      l.QuotaTeam,
		ImportedClicks: l.ImportedClicks,
		LimitCut:       l.LimitCut,
		GraceFrom:      l.GraceFrom,
		Bars:           l.Bars,
		RetiredAt:      l.RetiredAt,
		Lapsed:         l.Lapsed,
		Erased:         l.Erased,
		Lost:           l.Lost,
		FormerTeams:    l.FormerTeams,
	}
}

func encode(l link.Link) table.Item {
	item := table.NewItem(linkKey(l.Name), plainjson.Bytes(recordOf(l)))
	item.Format = formatOf(l)
	if !l.IsListed() {
		return item
	}
	item.Listing = listingOf(l)
	item.Search = searchAttribute(l)
	if !l.ExpiresAt.IsZero() && !l.IsTombstone() {
		item.Due = due.Expiries.At(l.GraceStart(), l.ID)
	}
	return item
}

func listingOf(l link.Link) table.Key {
	return table.Key{Partition: l.Team.ID, Sort: table.SortTime(l.CreatedAt) + "#" + l.ID}
}

// lenient keeps a link working whose record has a flaw that encoding/json passes over, such as a damaged byte in its title.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.MatchCaseInsensitiveNames(true))

// decode is on the path of every visit that misses the cache. Its decoder takes a third of the standard one's time,
// and lets links share the texts that they have in common, such as their team's name.
func decode(item table.Item) (link.Link, error) {
	var stored record
	err := json.Unmarshal(item.Data, &stored, lenient)
	if err == nil && stored.URL == "" && stored.RetiredAt.IsZero() {
		err = errors.New("it has no destination")
	}
	if err := linkKind.DecodeError(item, err); err != nil {
		if damage := table.DamageIn(err); damage != nil {
			damage.Name = nameOf(item).String()
		}
		return link.Link{}, err
	}
	return stored.link(nameOf(item), item.Version), nil
}

func (r record) link(name link.Name, version string) link.Link {
	if !link.IsRedirectStatus(r.RedirectStatus) { // It was left out, or is damaged.
		r.RedirectStatus = http.StatusFound
	}
	return link.Link{
		ID:             r.ID,
		Name:           name,
		IsAlias:        r.IsAlias,
		Version:        version,
		Fields:         r.Fields,
		ExpiryKind:     r.ExpiryKind,
		CreatedBy:      r.CreatedBy,
		CreatedAt:      r.CreatedAt,
		UpdatedAt:      r.UpdatedAt,
		InQuota:        r.InQuota,
		QuotaTeam:      r.QuotaTeam,
		ImportedClicks: r.ImportedClicks,
		LimitCut:       r.LimitCut,
		GraceFrom:      r.GraceFrom,
		Bars:           r.Bars,
		RetiredAt:      r.RetiredAt,
		Lapsed:         r.Lapsed,
		Erased:         r.Erased,
		Lost:           r.Lost,
		FormerTeams:    r.FormerTeams,
	}
}
