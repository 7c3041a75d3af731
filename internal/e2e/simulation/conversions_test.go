package simulation

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"hoplink/internal/analytics/warehouse"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/simulator"
	"hoplink/internal/testkit/storetest"
)

// shop is what a team has reported, and what its poller has been given.
type shop struct {
	code string
	// sales holds the acknowledged conversions by their event's id.
	sales  map[string]sale
	cursor string
	polled []contract.Conversion
}

type sale struct {
	paid contract.Money
	// campaign is that of its click.
	campaign, customerID string
}

// aVisitorBuys mostly overtakes the click. Each request is sent until its answer is sure, and often by two senders at once.
func aVisitorBuys(w *world, t *team) {
	campaign := fmt.Sprint("visit", w.serial+1)
	answer := w.visit("/" + t.shop.code)
	if answer.IsUnsure() {
		return
	}
	destination, err := url.Parse(answer.Header.Get("Location"))
	storetest.Must(w.T, err)
	token, customerID := destination.Query().Get(link.TokenParameter), w.unique("customer")
	for range 1 + w.Random.IntN(3) {
		w.Sleep(w.Under(3 * time.Second))
		eventID := w.unique("order")
		paid := contract.Money{Currency: simulator.Pick(w.World, "EUR", "JPY"), Amount: int64(w.Random.IntN(9000) - 1000)}
		body := fmt.Sprintf(`{"event":"sale","eventId":%q,"hopId":%q,"customerId":%q,"amount":%d,"currency":%q}`,
			eventID, token, customerID, paid.Amount, paid.Currency)
		created := 0
		w.Together(1+w.Random.IntN(2), func(int) {
			if answer := w.insist(t.key, "POST /api/conversions", body); answer.Status == http.StatusCreated {
				created++
			} else if answer.Status != http.StatusOK {
				w.broken("%s is answered with %d: %s", eventID, answer.Status, answer.Body)
			}
		})
		if created > 1 {
			w.broken("%s was new twice", eventID)
		}
		t.shop.sales[eventID], token = sale{paid: paid, campaign: campaign, customerID: customerID}, ""
	}
	if w.OneIn(4) {
		w.erased[customerID] = true
		w.insist(t.key, "DELETE /api/customers/"+customerID, "")
	}
}

func (w *world) pollConversions(t *team) (hasMore bool) {
	answer := w.Do(t.key, fmt.Sprintf("GET /api/conversions?limit=%d&after=%s", 1+w.Random.IntN(9), t.shop.cursor), "")
	if answer.IsUnsure() {
		return false
	}
	page := hoptest.Read[contract.ConversionPage](answer.Want(200))
	t.shop.cursor, t.shop.polled = page.Next, append(t.shop.polled, page.Conversions...)
	return page.More
}

// watchRevenue reads the figures while conversions are being settled. They have each that was acknowledged.
func (w *world) watchRevenue(t *team) {
	atLeast := t.shop.outcome().Conversions
	if answer := w.Do(t.key, "GET /links/"+t.shop.code+"/stats"+period, ""); !answer.IsUnsure() {
		// Each actor has one conversion at most that has not been acknowledged.
		got, atMost := hoptest.Read[contract.Stats](answer.Want(200)).Conversions, t.shop.outcome().Conversions+actors
		if got < atLeast || got > atMost {
			w.broken("%s has %d conversions meanwhile, and not %d to %d", t.name, got, atLeast, atMost)
		}
	}
}

func (s *shop) outcome() *contract.Outcome {
	sum := contract.NewOutcome()
	for _, sold := range s.sales {
		sum.Add(sold.paid)
	}
	return sum
}

// checkConversions first gives up on the clicks that were lost.
func (w *world) checkConversions() {
	for _, wait := range []time.Duration{3 * time.Hour, time.Hour} {
		w.Sleep(wait)
		w.deliver()
	}
	w.archive()
	w.sweep()
	archived := map[string][]contract.Conversion{}
	for _, file := range storetest.Files(w.T, w.Objects, warehouse.ConversionsFolder) {
		rows, err := parquet.Read[warehouse.ConversionRow](bytes.NewReader(file), int64(len(file)))
		storetest.Must(w.T, err)
		for _, row := range rows {
			if w.erased[row.CustomerID] {
				w.broken("the archive still has %s", row.CustomerID)
			}
			recorded := contract.RecordedConversion{EventID: row.EventID, Amount: row.Amount, Currency: row.Currency, CustomerID: row.CustomerID}
			archived[row.Code] = append(archived[row.Code], contract.Conversion{RecordedConversion: recorded, ClickNames: row.ClickNames})
		}
	}
	for _, t := range w.teams {
		for w.pollConversions(t) {
		}
		w.checkSales("the feed", t, t.shop.polled)
		w.checkSales("the webhook", t, t.inbox.conversions)
		w.checkSales("the archive", t, archived[t.shop.code])
		figures := hoptest.Read[contract.Stats](w.Do(t.key, "GET /api/stats"+period, "").Want(200))
		if want := t.shop.outcome(); want.IsEmpty() || !reflect.DeepEqual(figures.Outcome, want) {
			w.broken("the figures of %s have the conversions %v, and not %v", t.name, figures.Outcome, want)
		}
	}
}

func (w *world) checkSales(where string, t *team, delivered []contract.Conversion) {
	published, times := w.published(), map[string]int{}
	for _, c := range delivered {
		times[c.EventID]++
		sold := t.shop.sales[c.EventID]
		if _, isPublished := published[sold.campaign]; !isPublished {
			sold.campaign = "unknown"
		}
		hasCustomer := c.CustomerID == sold.customerID || c.CustomerID == "" && w.erased[sold.customerID]
		if sold.paid != (contract.Money{Currency: c.Currency, Amount: c.Amount}) || c.Campaign != sold.campaign || !hasCustomer {
			w.broken("%s of %s has %+v for the sale %+v", where, t.name, c, sold)
			return
		}
	}
	for _, eventID := range slices.Sorted(maps.Keys(t.shop.sales)) {
		if times[eventID] != 1 {
			w.broken("%s of %s has the conversion %s %d times", where, t.name, eventID, times[eventID])
			return
		}
	}
}
