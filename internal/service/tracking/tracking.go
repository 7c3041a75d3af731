// Package tracking is what users do with conversions, each within their rights: report them, read them, and erase a customer.
package tracking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/analytics/click"
	"hoplink/internal/analytics/clicklog"
	"hoplink/internal/analytics/conversion"
	"hoplink/internal/analytics/erasure"
	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/store/table"
)

// Dependencies are what the service is built on.
type Dependencies struct {
	Links       table.Table
	Conversions *conversion.Store
	Clicks      *clicklog.Log
	Tokens      click.Tokens
	Accounts    *account.Directory
	Domains     link.Domains
	Now         func() time.Time
}

// Service answers for one deployment.
type Service struct {
	Dependencies
	links *linkstore.Store
}

// New returns the service.
func New(d Dependencies) *Service { return &Service{Dependencies: d, links: linkstore.New(d.Links)} }

func (s *Service) documents(teamID string, conversions []conversion.Conversion) []contract.Conversion {
	describe := func(c conversion.Conversion) contract.Conversion { return c.Document(teamID, s.Domains) }
	return append([]contract.Conversion{}, lists.Convert(conversions, describe)...)
}

// Latest returns a team's last conversions and refusals.
func (s *Service) Latest(ctx context.Context, caller account.Caller, teamName string) (latest contract.LatestConversions, err error) {
	const most = 50
	team, err := s.Accounts.Teams.For(ctx, caller, account.ReadLinks, teamName)
	if err != nil {
		return latest, err
	}
	erased, err := erasure.Hidden(ctx, s.Links, team.ID)
	if err != nil {
		return latest, err
	}
	conversions, err := s.Conversions.Latest(ctx, team.ID, most, erased)
	refused, refusedErr := s.Conversions.Refusals(ctx, team.ID)
	return contract.LatestConversions{Conversions: s.documents(team.ID, conversions), Refused: refused}, cmp.Or(err, refusedErr)
}

// EraseCustomer takes a customer's id out of a team's conversions, which go on counting.
func (s *Service) EraseCustomer(ctx context.Context, caller account.Caller, teamName, customerID string) error {
	team, err := s.Accounts.Teams.For(ctx, caller, account.EraseCustomers, teamName)
	if err != nil {
		return err
	}
	customerID = strings.TrimSpace(customerID)
	tie, err := s.Conversions.Tie(ctx, team.ID, customerID)
	if err != nil {
		return err
	}
	if !tie.Exists() {
		return problem.New(http.StatusNotFound, contract.UnknownCustomer, "No conversion of the team %s has this customer's id.", team.Name).
			At("customerId")
	}
	// The event is in the other table. It comes first, since a repeat after the erasure would find nothing left to record.
	// The empty item beside it keeps an earlier repeat from recording it twice.
	event := audit.Event{Action: audit.CustomerErased, Subject: "a customer", Team: team}
	recorded := table.NewItem(table.Alone(fmt.Sprint("erased-tie#", tie.Number)), nil)
	recorded.Expires = s.Now().Add(settings.Day)
	err = s.Links.Write(ctx, s.Accounts.Record(caller, event), table.Put(recorded, table.Absent))
	if err != nil && !errors.Is(err, table.ErrConflict) {
		return problem.Wrap(err, "record the erasure of a customer")
	}
	return s.Conversions.EraseCustomer(context.WithoutCancel(ctx), team.ID, customerID)
}
