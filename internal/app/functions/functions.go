// Package functions has the table of Hop's functions. The build, the stack, the order of a deploy and hop serve all follow from it.
// A new function is a row here, and a main in the directory functions.
package functions

import (
	"context"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/analytics/aggregate"
	"hoplink/internal/analytics/click"
	"hoplink/internal/service"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
)

// The functions that answer no HTTP. Package routes names the others.
const (
	Aggregate = "aggregate"
	Archive   = "archive"
	Deliver   = "deliver"
	Sweep     = "sweep"
	Rescan    = "rescan"
)

// Function is one row of the table.
type Function struct {
	// Name is also that of its directory.
	Name     string
	MemoryMB int
	Timeout  time.Duration
	// Wave is its place in a deploy. Old and new functions run side by side, so the readers of clicks and links go before their writers.
	Wave int
	// Every and EveryInServe are the periods of a function that runs on a schedule.
	Every, EveryInServe time.Duration
	// Links and Statistics are all that it may do with each table.
	Links, Statistics []Grant
	// Objects are the actions of S3 that it may use on the archive.
	Objects []string
	Traits  []Trait
	// Start makes the function for hop serve. Its main does the same by itself, and so links in none of the others.
	Start func(Parts) Program
}

// Grant allows some of DynamoDB's actions.
type Grant struct {
	Actions []string
	// Index, if it is set, is what they are allowed on in place of the table.
	Index table.Index
	// Within, if it is set, limits them to the partition keys that start in one of these ways.
	Within []string
	// IsForWarehouse is given only if that setting is on.
	IsForWarehouse bool
}

// Trait is something that the stack or hop serve must do for a function.
type Trait int

// The traits.
const (
	AnswersHTTP Trait = iota
	SpellsShortLinks
	PublishesClicks
	ReadsClicks
	// OpensTokens needs the key that the hop_id of a click is made with.
	OpensTokens
	// WaitsForClicks looks into the stream, so that a link does not seem idle because its clicks wait to be counted.
	WaitsForClicks
	IssuesCodes
	ChecksReputation
	// OnlyForReputation has no schedule unless a reputation provider is set.
	OnlyForReputation
	SignsIn
	InStandby
	// Overlaps may begin a run while the one before waits for a slow receiver.
	Overlaps
	// WaitsForDeploy has its schedule updated after every function, and is told so by that schedule's input.
	WaitsForDeploy
	// ReportsVersion is built with a version stamp, and so is deployed again with every commit.
	ReportsVersion
)

// Has reports whether the function has a trait.
func (f Function) Has(trait Trait) bool { return slices.Contains(f.Traits, trait) }

// Parts are what hop serve makes the functions of.
type Parts struct {
	*service.Set
	Clicks stream.Publisher

	// Pace is as in aggregate.Options, and FirstArrival as in sweep.Sweeper.
	Pace         aggregate.Pace
	FirstArrival func(context.Context) (time.Time, error)
	// Receivers, if it is set, replaces the network for webhooks.
	Receivers http.RoundTripper
}

// Program is a function that has been started. It has a Handler, or Count, or Run.
type Program struct {
	Handler http.Handler
	// Publisher is set for a Handler that publishes clicks after its responses.
	Publisher click.Publisher
	Count     stream.Handler
	Run       func(context.Context) error
}
