package gate

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/analytics/agent"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/password"
	"hoplink/internal/store/once"
	"hoplink/internal/store/table"
	"hoplink/internal/web/page"
	"hoplink/internal/web/visitor"
)

const (
	wrongPasswords = 10
	attemptWindow  = 10 * time.Minute
	// fewClicks is the highest limit that a mail scanner, which can pass for a browser, could use much of.
	fewClicks = 10
)

// visit is one request about a link.
type visit struct {
	*Handler
	w http.ResponseWriter
	r *http.Request
	// domain is the link's.
	domain link.Domain
	link   link.Link
	state  link.State
	bans   *ban.List
	// rest is what followed the link's code in the visitor's path.
	rest string
}

// isForm reports whether the request is one of the gate's own forms, which can be told from its repeats.
func (v *visit) isForm() bool { return v.r.PostForm.Get(once.Field) != "" }

// form is sealed with its token, which only the visitor's page has.
func (v *visit) form() once.Form {
	return once.FormOf(v.r, v.link.ID+v.r.PostForm.Get(once.Field)+v.rest)
}

// open also serves a link that has no gate any more: a redirect's cache may not know yet, and would send it back here.
func (v *visit) open() error {
	for _, check := range []func() (bool, error){v.checkUses, v.checkViewer, v.checkPassword, v.checkPerson} {
		if passed, err := check(); !passed {
			return err
		}
	}
	followed, refusal := visitor.Follow(v.r, v.arrival(), v.key, v.tokens)
	if refusal != nil {
		v.look().NotForwarded(refusal).Write(v.w)
		return nil
	}
	letThrough := func(ctx context.Context) (string, error) { return followed.Exit.String(), v.count(ctx, followed.Click) }
	var location string
	var err error
	if v.isForm() {
		location, err = v.passes.Do(v.r.Context(), v.form(), letThrough)
	} else {
		location, err = letThrough(v.r.Context())
	}
	if err == nil {
		v.seeOther(location)
	}
	return err
}

// count takes a use, and counts the click.
func (v *visit) count(ctx context.Context, seen click.Click) error {
	if v.link.MaxClicks > 0 {
		if err := v.store.Use(ctx, v.link); err != nil {
			return err
		}
	}
	if v.r.Method != http.MethodHead {
		v.clicks.Add(seen)
	}
	return nil
}

// seeOther is the only redirect here, since a 307 would post the password on to the destination.
func (v *visit) seeOther(location string) { visitor.SendOn(v.w, http.StatusSeeOther, location) }

// checkUses, like the checks after it, has answered the request unless it passes or returns an error.
// It passes the repeat of the form that took the last use.
func (v *visit) checkUses() (passed bool, err error) {
	if v.state != link.UsedUp {
		return true, nil
	}
	if v.isForm() {
		passed, err = v.passes.HasSeen(v.r.Context(), v.form())
	}
	return passed, cmp.Or(err, table.ErrLimit)
}

func (v *visit) checkViewer() (passed bool, err error) {
	if v.link.Viewers == nil {
		return true, nil
	}
	caller, err := v.identify()
	// A link with a limit is opened by the form that signs in, since a second tap on that takes no second use.
	if err == nil && v.r.PostFormValue("key") != "" && (v.link.MaxClicks == 0 || !v.isForm()) {
		v.seeOther(v.here())
		return false, nil
	}
	if err == nil {
		err = caller.Authorize(account.OpenPrivateLink, account.OnLink(&v.link))
	}
	if problem.Status(err) == 0 {
		return err == nil, err
	}
	if v.domain.IsMain {
		v.signInPage(problem.From(err), v.here())
	} else {
		v.askMainDomain(problem.From(err))
	}
	return false, nil
}

func (v *visit) identify() (account.Caller, error) {
	signsIn := v.domain.IsMain && v.r.PostFormValue("key") != ""
	switch {
	case !signsIn && v.r.Header.Get("Authorization") != "":
		return v.Auth.ByHeader(v.r)
	case v.domain.IsMain:
		return v.signedIn()
	}
	return v.Auth.ByGateSession(v.r, v.domain)
}

// signedIn returns the caller of the browser's session with the main domain, which a key in the form begins.
func (v *visit) signedIn() (account.Caller, error) {
	if key := v.r.PostFormValue("key"); key != "" {
		return v.Auth.SignIn(v.w, v.r, key)
	}
	return v.Auth.BySession(v.r)
}

func (v *visit) checkPassword() (passed bool, err error) {
	if v.link.PasswordHash == "" {
		return true, nil
	}
	given := v.r.PostFormValue("password")
	if given == "" {
		v.look().Password(nil, v.here()).Write(v.w)
		return false, nil
	}
	ctx := busy.For(v.r.Context(), v.link.ID)
	limit := ratelimit.Limit{
		Name:   "password#" + v.link.ID + visitor.Network(v.r),
		Most:   wrongPasswords,
		Window: attemptWindow,
		What:   "wrong passwords in 10 minutes",
	}
	isRight, err := v.Limiter.Guess(ctx, limit, func() (bool, error) { return password.Matches(ctx, string(v.link.PasswordHash), given) })
	switch {
	case isRight:
		return true, nil
	case err == nil:
		err = problem.New(http.StatusForbidden, "wrong_password", "That is not the password.")
	case problem.Status(err) == 0:
		return false, err
	}
	v.look().Password(problem.From(err), v.here()).Write(v.w)
	return false, nil
}

// checkPerson keeps programs from using a link up. Whoever sends a form has pressed its button, however their browser names itself.
func (v *visit) checkPerson() (passed bool, err error) {
	isPrefetch := visitor.IsPrefetch(v.r)
	switch {
	case v.r.Method == http.MethodPost || v.link.MaxClicks == 0 && !isPrefetch:
		return true, nil
	case v.link.MaxClicks == 0:
		page.TooEarly(v.w, v.r)
	case v.link.MaxClicks <= fewClicks || isPrefetch || v.r.Method == http.MethodHead || agent.Parse(v.r.UserAgent()).Bot:
		v.limitedPage()
	default:
		return true, nil
	}
	return false, nil
}

func (v *visit) report() error {
	if reported := v.r.PostFormValue(page.LinkField); reported != "" && reported != v.link.ID {
		return problem.New(http.StatusGone, "link_replaced", "The link that you looked at has been deleted since, so there is nothing to report.")
	}
	reason := v.r.PostFormValue("reason")
	switch err := v.fileReport(reason); {
	case err == nil:
		v.look().Page(http.StatusOK, "Thank you", page.Paragraph("Your report has reached the people who run this service.")).Write(v.w)
	case problem.Status(err) != 0:
		v.look().Refusal(problem.From(err), "Your report was not sent", page.ReportForm(&v.link, v.shownAt(), reason)).Write(v.w)
	default:
		return err
	}
	return nil
}

// shownAt returns when the sender of a report saw the link. To lie about that gains only addresses that the link really had.
func (v *visit) shownAt() time.Time {
	milliseconds, err := strconv.ParseInt(v.r.PostFormValue(page.ShownField), 10, 64)
	if err != nil || milliseconds < 0 || milliseconds > v.Now().UnixMilli() {
		return v.Now()
	}
	return time.UnixMilli(milliseconds)
}

// fileReport stores nothing until the report has passed the visitor's limit, which a repeat need not pass again.
func (v *visit) fileReport(reason string) error {
	ctx, form := v.r.Context(), v.form()
	if _, err := v.reports.Recall(ctx, form); !errors.Is(err, table.ErrNotFound) {
		return err
	}
	record, err := v.Moderation.Report(ctx, visitor.Network(v.r), v.link, v.shownAt(), reason)
	if err != nil {
		return err
	}
	_, err = v.reports.Do(ctx, form, func(ctx context.Context) (struct{}, error) { return struct{}{}, record(ctx) })
	return err
}
