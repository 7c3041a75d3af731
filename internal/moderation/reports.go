package moderation

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/metric"
	"hoplink/internal/problem"
	"hoplink/internal/ratelimit"
	"hoplink/internal/table"
)

const (
	reportsPartition = "reports"
	reportLife       = 90 * 24 * time.Hour
	reportsPerPage   = 100
	reportsPerHour   = 5
	maxReportReason  = 1000
)

type reportRecord struct {
	Code   string    `json:"code"`
	URL    string    `json:"url"`
	Team   string    `json:"team"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

func reportKey(id string) table.Key {
	return table.Key{Partition: reportsPartition, Sort: link.Cut(id, 100) + "#"}
}

// Report records a visitor's complaint. Nothing about the visitor is kept with it.
func (s *Service) Report(ctx context.Context, network string, l link.Link, reason string) error {
	reason, err := link.ParseText("reason", link.OneLine(reason), maxReportReason)
	if err != nil {
		return err
	}
	if reason == "" {
		return problem.Invalid("reason", "missing_reason", "Say what is wrong with the link.")
	}
	if err := s.limiter.Take(ctx, 1, ratelimit.Limit{Name: "reports#" + network, Most: reportsPerHour, Window: time.Hour, What: "reports an hour"}); err != nil {
		return err
	}
	now := s.now().UTC()
	item := table.Encode(reportKey(table.SortTime(now)+"-"+table.NewID()[:6]), reportRecord{l.Code, l.URL, l.Team.Name, reason, now.Truncate(time.Second)})
	item.Expires = now.Add(reportLife)
	if err := s.table.Write(ctx, table.Put(item, table.Absent)); err != nil {
		return err
	}
	slog.Warn("link reported", "code", l.Code, metric.Count(metric.AbuseReports, 1))
	return nil
}

// Reports returns a page of reports. The cursor is the id of the last one seen.
func (s *Service) Reports(ctx context.Context, caller account.Caller, cursor string) (contract.Reports, error) {
	page := contract.Reports{Reports: []contract.Report{}}
	if err := caller.RequireAdmin(account.Read); err != nil {
		return page, err
	}
	query := table.Query{Partition: reportsPartition, Descending: true, Limit: reportsPerPage + 1}
	if cursor != "" {
		query.After = reportKey(cursor).Sort
	}
	items, err := s.table.Query(ctx, query)
	if err != nil {
		return page, err
	}
	for _, item := range items[:min(len(items), reportsPerPage)] {
		report, err := table.Decode[reportRecord](item)
		if err != nil {
			return page, err
		}
		now, err := s.links.Get(ctx, report.Code)
		if err != nil && !errors.Is(err, table.ErrNotFound) {
			return page, err
		}
		page.Reports = append(page.Reports, contract.Report{
			ID: strings.TrimSuffix(item.Sort, "#"), Code: report.Code, URL: report.URL, Team: report.Team,
			Reason: report.Reason, Blocked: now.Blocked != "", CreatedAt: report.At,
		})
	}
	if len(items) > reportsPerPage {
		page.Next = page.Reports[reportsPerPage-1].ID
	}
	return page, nil
}

// Dismiss removes a report.
func (s *Service) Dismiss(ctx context.Context, caller account.Caller, id string) error {
	if err := caller.RequireAdmin(account.Full); err != nil {
		return err
	}
	_, version, err := table.Load[reportRecord](ctx, s.table, reportKey(id))
	if err != nil {
		return err
	}
	if version == table.Absent {
		return problem.NotFound("report", id)
	}
	return s.table.Write(ctx, table.Delete(reportKey(id), table.AnyVersion))
}
