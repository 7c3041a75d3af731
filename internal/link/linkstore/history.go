package linkstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/text"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// maxHistoryValue keeps any one destination whole, and cuts only long lists of them.
const maxHistoryValue = 8000

// The actions of the events that are no edits. A deletion is recorded when it is undone.
const (
	ActionDeleted  = "deleted"
	ActionRestored = "restored"
)

// Event is one edit of a link.
type Event struct {
	At      time.Time `json:"at"`
	By      string    `json:"by"`
	Action  string    `json:"action,omitzero"`
	Changes []Change  `json:"changes"`
}

// Change is one field's part of an Event. An empty value means that the field was not set.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from,omitzero"`
	To    string `json:"to,omitzero"`
}

var eventKind = table.RecordKind[Event]{Name: "edit", Newest: 1}

func storedChange(change link.Change) Change {
	return Change{
		Field: change.Field,
		From:  text.Cut(change.From, maxHistoryValue),
		To:    text.Cut(change.To, maxHistoryValue),
	}
}

func historyPartition(linkID string) string { return "history#" + linkID }

func historyWrite(linkID string, event Event) table.Write {
	id := table.NewID()
	if event.Action != "" { // The letter puts a restore after its deletion, even within one tick of the clock.
		id = strings.ToUpper(event.Action[:1]) + id[1:]
	}
	key := table.Key{Partition: historyPartition(linkID), Sort: table.SortTime(event.At) + "#" + id}
	return table.Put(eventKind.Encode(key, event), table.Absent)
}

// History returns a page of a link's edits, newest first, and the cursor of the next page if there may be one.
func (s *Store) History(ctx context.Context, linkID, cursor string, limit int) (events []Event, next string, err error) {
	after, err := parseCursor(cursor)
	if err != nil {
		return nil, "", err
	}
	query := table.Query{Partition: historyPartition(linkID), After: after, Descending: true, Limit: limit + 1}
	items, err := s.table.Query(ctx, query)
	if err != nil {
		return nil, "", fmt.Errorf("read the history of link %s: %w", linkID, err)
	}
	if len(items) > limit {
		items = items[:limit]
		next = formatCursor(items[limit-1].Sort)
	}
	events, err = eventKind.DecodeAll(ctx, table.Each(items))
	return events, next, err
}

// eventsFrom yields a link's events from a sort key on, oldest first.
func (s *Store) eventsFrom(ctx context.Context, linkID, from string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for item, err := range table.All(ctx, s.table, table.Query{Partition: historyPartition(linkID), From: from, Limit: 100}) {
			if err != nil {
				yield(Event{}, fmt.Errorf("read the history of link %s: %w", linkID, err))
				return
			}
			if event, err := eventKind.Decode(item); !table.Skip(ctx, err) && !yield(event, err) {
				return
			}
		}
	}
}

// teamLeft returns the name of the team that the event has moved the link out of, if it has.
func (e Event) teamLeft() string {
	for _, change := range e.Changes {
		if change.Field == "team" {
			return change.From
		}
	}
	return ""
}

// HasLeftSince reports whether a link has been moved or deleted after a time, though it may have come back.
func (s *Store) HasLeftSince(ctx context.Context, linkID string, since time.Time) (bool, error) {
	for event, err := range s.eventsFrom(ctx, linkID, table.SortTime(since)+"#~") {
		if err != nil || event.teamLeft() != "" || event.Action == ActionDeleted {
			return err == nil, err
		}
	}
	return false, nil
}

// WasGated reports whether a link has ever had a password, viewers or a click limit added or taken away.
func (s *Store) WasGated(ctx context.Context, linkID string) (bool, error) {
	isOfGate := func(change Change) bool {
		return slices.Contains([]string{"password", "viewers", "maxClicks"}, change.Field)
	}
	for event, err := range s.eventsFrom(ctx, linkID, "") {
		if err != nil || slices.ContainsFunc(event.Changes, isOfGate) {
			return err == nil, err
		}
	}
	return false, nil
}

// FormerTeams returns the names of the teams that a link has been moved out of, by its history, which has the first release's moves too.
func (s *Store) FormerTeams(ctx context.Context, linkID string) ([]string, error) {
	moves, err := s.movesInHistory(ctx, linkID)
	return lists.Distinct(lists.Convert(moves, func(move Move) string { return move.From.Name })), err
}

// Move is a link's leaving a team. That has no id if only its name is known.
type Move struct {
	At   time.Time
	From named.Ref
}

// Moves returns a link's, oldest first.
func (s *Store) Moves(ctx context.Context, of Member) ([]Move, error) {
	moves, err := s.movesInHistory(ctx, of.ID)
	if err != nil || moves == nil {
		return nil, err
	}
	moved, err := s.Get(ctx, of.Name)
	if err != nil && !errors.Is(err, table.ErrNotFound) && !table.Skip(ctx, err) {
		return nil, err
	}
	for i, move := range moves { // A name can have been two teams', one after the other.
		namesakes := slices.DeleteFunc(slices.Clone(moved.FormerTeams), func(team named.Ref) bool { return team.Name != move.From.Name })
		if len(namesakes) == 1 && moved.ID == of.ID {
			moves[i].From = namesakes[0]
		}
	}
	return moves, nil
}

func (s *Store) movesInHistory(ctx context.Context, linkID string) (moves []Move, err error) {
	for event, err := range s.eventsFrom(ctx, linkID, "") {
		if err != nil {
			return nil, err
		}
		if name := event.teamLeft(); name != "" {
			moves = append(moves, Move{At: event.At, From: named.Ref{Name: name}})
		}
	}
	return moves, nil
}

// DestinationsAsOf returns a link with the destinations that it had at a time, as far as its history has them whole.
func (s *Store) DestinationsAsOf(ctx context.Context, l link.Link, at time.Time) (link.Link, error) {
	then := map[string]string{}
	for event, err := range s.eventsFrom(ctx, l.ID, table.SortTime(at)) {
		if err != nil {
			return l, err
		}
		for _, change := range event.Changes {
			if _, isKnown := then[change.Field]; !isKnown {
				then[change.Field] = change.From
			}
		}
	}
	for field, value := range then {
		switch field {
		case "url":
			l.URL = value
		case "pathUrl":
			l.PathURL = value
		case "expiredUrl":
			l.ExpiredURL = value
		case "utm":
			l.UTM = formerValue[link.UTM](value)
		case "rules":
			l.Rules = formerValue[[]link.Rule](value)
		case "split":
			l.Split = formerValue[[]link.Arm](value)
		}
	}
	return l, nil
}

// formerValue returns the zero value for a field that was not set, or whose text has been cut.
func formerValue[Value any](spelled string) (value Value) {
	if json.Unmarshal([]byte(spelled), &value) != nil {
		var unset Value
		return unset
	}
	return value
}
