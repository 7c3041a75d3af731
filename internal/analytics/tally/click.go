package tally

import (
	"cmp"
	"time"

	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/click"
	"hoplink/internal/contract"
)

// Click is a click as statistics see it: with its name in each breakdown in place of what the visitor sent.
type Click struct {
	LinkID, LinkKey string
	ExternalID      string
	Variant, HopID  string
	At              time.Time
	Visitor         uint64
	IsBot           bool
	Names           Names
}

// Names holds a name for each dimension.
type Names [contract.DimensionCount]string

const none = "none"

// Classify returns a click's names. by is what its user agent says.
func Classify(seen *click.Click, by *agent.Agent) Click {
	names := Names{
		contract.Countries:    cmp.Or(seen.Country, agent.Unknown),
		contract.Referrers:    ReferrerName(seen.Referrer),
		contract.Devices:      cmp.Or(by.Device, agent.Unknown),
		contract.Browsers:     cmp.Or(by.Browser, agent.Unknown),
		contract.Systems:      cmp.Or(by.System, agent.Unknown),
		contract.Campaigns:    cmp.Or(seen.Campaign, none),
		contract.Destinations: cmp.Or(seen.Destination, agent.Unknown),
		contract.Sources:      cmp.Or(seen.Source, none),
		contract.Mediums:      cmp.Or(seen.Medium, none),
		contract.Triggers:     seen.Trigger,
		contract.Regions:      cmp.Or(seen.Region, agent.Unknown),
		contract.Cities:       cmp.Or(seen.City, agent.Unknown),
		contract.Contents:     cmp.Or(seen.Content, none),
		contract.Terms:        cmp.Or(seen.Term, none),
	}
	if isFormat1 := seen.TeamID == ""; isFormat1 {
		for dimension := dimensionsInFormat1; dimension < contract.DimensionCount; dimension++ {
			names[dimension] = agent.Unknown
		}
	}
	return Click{
		LinkID:     seen.LinkID,
		LinkKey:    seen.LinkKey,
		ExternalID: seen.ExternalID,
		Variant:    seen.Variant,
		HopID:      seen.HopID,
		At:         seen.At,
		Visitor:    seen.Visitor,
		IsBot:      by.Bot,
		Names:      names,
	}
}

// Counts holds people and bots apart.
type Counts struct{ Clicks, Bots int64 }

// Add counts one click.
func (c *Counts) Add(seen *Click) {
	if seen.IsBot {
		c.Bots++
	} else {
		c.Clicks++
	}
}

// Merge adds other counts.
func (c *Counts) Merge(other Counts) {
	c.Clicks += other.Clicks
	c.Bots += other.Bots
}

// All returns the clicks of people and bots together.
func (c Counts) All() int64 { return c.Clicks + c.Bots }

// Past returns by how much these counts exceed others.
func (c Counts) Past(other Counts) Counts {
	return Counts{Clicks: max(c.Clicks-other.Clicks, 0), Bots: max(c.Bots-other.Bots, 0)}
}
