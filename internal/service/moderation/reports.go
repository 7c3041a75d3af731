package moderation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/base/metric"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/store/table"
)

// ReportsPartition holds the reports.
const ReportsPartition = "reports"

const (
	reportLife      = 90 * 24 * time.Hour
	reportsPerPage  = 100
	reportsPerHour  = 5
	maxReportReason = 1000
	// maxReportPageBytes keeps a page of links with many long destinations within what Lambda can return.
	maxReportPageBytes = 1 << 20
)

// reportRecord of the first release has neither LinkID nor URLs.
type reportRecord struct {
	LinkID  string    `json:"link,omitzero"`
	LinkKey string    `json:"code"`
	URL     string    `json:"url"`
	URLs    []string  `json:"urls,omitempty"`
	Team    string    `json:"team"`
	Reason  string    `json:"reason"`
	At      time.Time `json:"at"`
}

var reportKind = table.RecordKind[reportRecord]{Name: "report", Newest: 1}

// Inspector is for hop admin check.
func Inspector() table.Inspector { return reportKind.Under(ReportsPartition) }

// isAbout tells the reported link, or its tombstone, from one that has been given its code since.
func (r reportRecord) isAbout(l link.Link) bool {
	if r.LinkID != "" {
		return r.LinkID == l.ID
	}
	return r.LinkKey == l.Key() && !l.CreatedAt.Truncate(time.Second).After(r.At)
}

func reportKey(id string) table.Key {
	return table.Key{Partition: ReportsPartition, Sort: text.Cut(id, 100) + "#"}
}

func reportID(item table.Item) string { return strings.TrimSuffix(item.Sort, "#") }

// Report checks a visitor's complaint and counts it against their limit. It returns the function that records it,
// with nothing about the visitor. Nothing is stored for a report that is refused.
func (s *Service) Report(
	ctx context.Context, network string, l link.Link, shownAt time.Time, reason string,
) (record func(context.Context) error, err error) {
	reason, err = link.ParseText("reason", text.OneLine(reason), maxReportReason)
	if err != nil {
		return nil, err
	}
	if reason == "" {
		return nil, problem.Invalid("reason", "missing_reason", "Say what is wrong with the link.")
	}
	limit := ratelimit.Limit{Name: "reports#" + network, Most: reportsPerHour, Window: time.Hour, What: "reports an hour"}
	if err := s.limiter.Take(ctx, 1, limit); err != nil {
		return nil, err
	}
	return func(ctx context.Context) error { return s.recordReport(ctx, l, shownAt, reason) }, nil
}

// recordReport lists where the link leads, and where it led when it was shown, since its team may have changed it in between.
func (s *Service) recordReport(ctx context.Context, l link.Link, shownAt time.Time, reason string) error {
	shown, err := s.links.DestinationsAsOf(ctx, l, shownAt)
	if err != nil {
		return err
	}
	now := s.now().UTC()
	id := table.SortTime(now) + "-" + table.NewID()[:6]
	var reachable []string
	for _, address := range slices.Concat(l.Reachable(), []string{l.ExpiredURL}, shown.Reachable(), []string{shown.ExpiredURL}) {
		if address != "" && !slices.Contains(reachable, address) {
			reachable = append(reachable, address)
		}
	}
	if reachable == nil { // The link has lost its address to damage.
		reachable = []string{""}
	}
	item := reportKind.Encode(reportKey(id), reportRecord{
		LinkID:  l.ID,
		LinkKey: l.Key(),
		URL:     reachable[0],
		URLs:    reachable,
		Team:    l.Team.Name,
		Reason:  reason,
		At:      now.Truncate(time.Second),
	})
	item.Expires = now.Add(reportLife)
	if err := s.table.Write(ctx, table.Put(item, table.Absent)); err != nil {
		return fmt.Errorf("store a report about link %s: %w", l.Name, err)
	}
	slog.Warn("link reported", "code", l.String(), metric.Count(metric.AbuseReports, 1))
	return nil
}

// Reports returns a page of the reports about a domain's links. The cursor is the id of the last one seen.
func (s *Service) Reports(ctx context.Context, caller account.Caller, domain, cursor string) (contract.Reports, error) {
	page := contract.Reports{Reports: []contract.Report{}}
	scope, err := s.scopeFor(caller, domain)
	if err != nil {
		return page, err
	}
	query := table.Query{Partition: ReportsPartition, Descending: true, Limit: reportsPerPage + 1}
	if cursor != "" {
		query.After = reportKey(cursor).Sort
	}
	items, err := s.table.Query(ctx, query)
	if err != nil {
		return page, fmt.Errorf("list the reports: %w", err)
	}
	bytes := 0
	for i, item := range items {
		if i == reportsPerPage || bytes > maxReportPageBytes {
			page.Next = reportID(items[i-1])
			break
		}
		report, err := s.describeReport(ctx, item)
		if table.Skip(ctx, err) {
			continue
		}
		if err != nil {
			return page, err
		}
		if scope.Has(report.Name()) {
			page.Reports = append(page.Reports, report)
		}
		bytes += len(item.Data)
	}
	return page, nil
}

func (s *Service) describeReport(ctx context.Context, item table.Item) (contract.Report, error) {
	report, err := reportKind.Decode(item)
	if err != nil {
		return contract.Report{}, err
	}
	name := link.NameOfKey(report.LinkKey)
	holder, err := s.links.FindTyped(ctx, name)
	if err != nil && !errors.Is(err, table.ErrNotFound) && !table.Skip(ctx, err) {
		return contract.Report{}, err
	}
	if report.URLs == nil && report.URL != "" {
		report.URLs = []string{report.URL}
	}
	isSame := report.isAbout(holder)
	return contract.Report{
		ID:         reportID(item),
		Code:       name.Code,
		LinkDomain: contract.DomainOf(s.domains, name),
		URL:        report.URL,
		URLs:       append([]string{}, report.URLs...),
		Team:       report.Team,
		Reason:     report.Reason,
		CreatedAt:  report.At,
		Blocked:    isSame && holder.Blocked != "",
		Deleted:    !isSame || !holder.IsListed(),
		Replaced:   !isSame,
	}, nil
}

func (s *Service) report(ctx context.Context, id string) (reportRecord, error) {
	report, version, err := reportKind.Load(ctx, s.table, reportKey(id))
	if err == nil && version == table.Absent {
		err = problem.NotFound("report", id)
	}
	return report, err
}

// refuseUnreported refuses to act on a link that a report is not about.
func (s *Service) refuseUnreported(ctx context.Context, id string, l link.Link) error {
	report, err := s.report(ctx, id)
	if err == nil && !report.isAbout(l) {
		return problem.New(http.StatusConflict, "link_replaced",
			"The reported link has been deleted, and %s is now another link, so nothing was blocked.", problem.Quote(l.String())).At("report")
	}
	return err
}

// Dismiss removes a report.
func (s *Service) Dismiss(ctx context.Context, caller account.Caller, id string) error {
	if err := caller.Authorize(account.Moderate, account.Own); err != nil {
		return err
	}
	report, err := s.report(ctx, id)
	if err != nil && table.DamageIn(err) == nil {
		return err
	}
	event := audit.Event{By: caller.User.Name, Action: audit.ReportDismissed, Subject: link.NameOfKey(report.LinkKey).String()}
	return s.table.Write(ctx, table.Delete(reportKey(id), table.AnyVersion), s.log.Record(event))
}

// Forget takes an erased link's destinations out of the reports about it. The reports themselves stay.
// The name is for reports of the first release, which have no id.
func Forget(ctx context.Context, t table.Table, erased []link.Link) error {
	return reportKind.RewriteAll(ctx, t, ReportsPartition, func(report *reportRecord) (isChanged bool) {
		isChanged = report.URL != "" && slices.ContainsFunc(erased, report.isAbout)
		report.URL = ""
		report.URLs = nil
		return isChanged
	})
}

// IsReported reports whether a report about a link waits for an admin.
func IsReported(ctx context.Context, t table.Table, l link.Link) (bool, error) {
	reports, err := reportKind.LoadAll(ctx, t, ReportsPartition)
	return slices.ContainsFunc(reports, func(report reportRecord) bool { return report.isAbout(l) }), err
}
