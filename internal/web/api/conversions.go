package api

import (
	"net/http"
	"reflect"

	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/service/tracking"
)

func conversionOperations(tracker *tracking.Service) []operation {
	record := gives(func(c *callWith[contract.InTeam]) (contract.RecordedConversion, error) {
		return recordConversion(c, tracker)
	})
	record.body = reflect.TypeFor[contract.NewConversion]()
	return []operation{{
		route:        "POST /api/conversions",
		id:           "recordConversion",
		summary:      "Report a sign-up, a sale or a refund. A repeat of its eventId gets 200, and counts nothing.",
		creates:      true,
		isRepeatable: true,
		handler:      record,
	}, {
		route:   "GET /api/conversions",
		id:      "listConversions",
		summary: "Read a team's conversions one by one. Following next gives each once.",
		handler: gives(func(c *callWith[contract.ConversionQuery]) (contract.ConversionPage, error) {
			return tracker.Feed(c.Context(), c.caller, c.query)
		}),
	}, {
		route:   "GET /api/conversions/latest",
		id:      "listLatestConversions",
		summary: "Read a team's last 50 conversions, and the latest that were refused.",
		handler: gives(func(c *callWith[contract.InTeam]) (contract.LatestConversions, error) {
			return tracker.Latest(c.Context(), c.caller, c.query.Team)
		}),
	}, {
		route:   "DELETE /api/customers/{id}",
		id:      "eraseCustomer",
		summary: "Erase a customer's id from a team's conversions. The sums stay.",
		handler: does(func(c *callWith[contract.InTeam]) error {
			return tracker.EraseCustomer(c.Context(), c.caller, c.query.Team, c.PathValue("id"))
		}),
	}}
}

// recordConversion hands the service a body that is at fault too, so that the team can see that refusal with the others.
func recordConversion(c *callWith[contract.InTeam], tracker *tracking.Service) (contract.RecordedConversion, error) {
	data, err := busy.ReadBody(c.Request, contract.MaxBodyBytes)
	if err != nil {
		return contract.RecordedConversion{}, err
	}
	sent := tracking.Report{Team: c.query.Team}
	sent.NewConversion, sent.Err = decodeBody[contract.NewConversion](c.exchange, data)
	switch status := problem.Status(sent.Err); {
	case sent.Err == nil:
	case status != http.StatusBadRequest && status != http.StatusUnprocessableEntity:
		return contract.RecordedConversion{}, sent.Err
	default:
		sent.NewConversion = contract.Salvage[contract.NewConversion](data)
	}
	recorded, isNew, err := tracker.Record(c.Context(), c.caller, sent)
	if !isNew {
		c.status = http.StatusOK
	}
	return recorded, err
}
