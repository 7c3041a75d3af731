package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hoplink/internal/base/age"
	"hoplink/internal/base/settings"
	"hoplink/internal/link"
	"hoplink/internal/store/due"
	"hoplink/internal/store/table"
)

const (
	renewEvery = time.Hour
	// renewAhead is how long before its expiry a link is first looked at, unless the lifetime is short.
	renewAhead = 90 * settings.Day
)

// renewals is how far the sweep has looked in the queue of expiries.
type renewals struct {
	// Finished is when it last got to the end.
	Finished time.Time `json:"finished"`
	// Places has the last sort key that each of a link's three looks has reached in each shard.
	Places map[string]string `json:"places"`
}

var (
	renewalsKey  = table.Alone("walk#renewals")
	renewalsKind = table.RecordKind[renewals]{Name: "progress of renewals", Newest: 1, IsDisposable: true}
)

// renewInUse looks at each link three times: well before its expiry, just before it, and once it has expired.
// The later looks are for a link whose first click in a year comes late.
func (s *Sweeper) renewInUse(ctx context.Context) error {
	progress, version, err := renewalsKind.Load(ctx, s.table, renewalsKey)
	now := s.now()
	if err != nil || age.IsUnder(renewEvery, progress.Finished, now) {
		return err
	}
	if progress.Places == nil {
		progress.Places = map[string]string{}
	}
	ahead := renewAhead
	if s.settings.LifetimeDays > 0 {
		ahead = min(ahead, time.Duration(s.settings.LifetimeDays)*settings.Day/4)
	}
	for look, lead := range []time.Duration{ahead, 2 * renewEvery, 0} {
		for _, query := range due.Expiries.Queries(now.Add(lead)) {
			place := fmt.Sprint(look, query.Partition)
			query.After = progress.Places[place]
			if err == nil {
				progress.Places[place], err = s.renewAll(ctx, query)
			}
		}
	}
	if err == nil {
		progress.Finished = now
	}
	// The places are saved even when the time is up.
	saveErr := s.table.Write(context.WithoutCancel(ctx), table.Put(renewalsKind.Encode(renewalsKey, progress), version))
	if errors.Is(saveErr, table.ErrConflict) {
		return err
	}
	return errors.Join(err, saveErr)
}

// renewAll looks at the links of a query, and returns the sort key that it has got to.
func (s *Sweeper) renewAll(ctx context.Context, query table.Query) (place string, err error) {
	for {
		entries, err := s.table.Query(ctx, query)
		if err != nil || len(entries) == 0 {
			return query.After, err
		}
		err = forEach(ctx, table.Each(entries), func(entry table.Item) error {
			return table.Retry(func() error {
				found, err := s.links.GetByKey(ctx, entry.Key)
				if err == nil && due.Expiries.At(found.GraceStart(), found.ID) == entry.Due {
					_, err = s.renew(ctx, found)
				}
				return err
			})
		})
		if err != nil {
			return query.After, err
		}
		if query.After = entries[len(entries)-1].Due.Sort; len(entries) < query.Limit {
			return query.After, nil
		}
	}
}

// renew gives a link another lifetime if nobody chose its expiry, and people have clicked it in the last year.
func (s *Sweeper) renew(ctx context.Context, l link.Link) (isRenewed bool, err error) {
	if !l.Renews(s.settings) || l.Blocked != "" {
		return false, nil
	}
	now := s.now()
	if isClicked, err := s.mayBeClickedSince(ctx, l, now.AddDate(-1, 0, 0)); !isClicked || err != nil {
		return false, err
	}
	renewed := l
	renewed.SetExpiry(s.settings.UsualExpiry(now), link.UsualExpiry)
	_, err = s.journal.Update(ctx, bySweep, l, renewed)
	return err == nil, err
}
