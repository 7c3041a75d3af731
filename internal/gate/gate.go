// Package gate reveals the destination of a link that needs a sign-in, a password or a use counted.
package gate

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/agent"
	"hoplink/internal/click"
	"hoplink/internal/link"
	"hoplink/internal/linkstore"
	"hoplink/internal/page"
	"hoplink/internal/password"
	"hoplink/internal/problem"
	"hoplink/internal/ratelimit"
	"hoplink/internal/services"
	"hoplink/internal/stream"
	"hoplink/internal/table"
	"hoplink/internal/visitor"
)

const (
	maxFormBytes   = 16 << 10
	wrongPasswords = 10
	attemptWindow  = 10 * time.Minute
	bansFreshFor   = 5 * time.Second
)

// Handler serves /open.
type Handler struct {
	http.Handler
	services.Services
	store  *linkstore.Store
	clicks *click.Producer
	key    click.VisitorKey
}

// New returns the handler. Its owner must call Settle between responses.
func New(s services.Services, clicks stream.Publisher, key click.VisitorKey) *Handler {
	h := &Handler{Services: s, store: linkstore.New(s.Table), clicks: click.NewProducer(clicks, s.Now), key: key}
	mux := http.NewServeMux()
	mux.Handle("GET /open/{code}", h.withLink(h.open))
	mux.Handle("POST /open/{code}", h.withLink(h.open))
	mux.Handle("POST /open/{code}/report", h.withLink(h.report))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { page.NotFound(w) })
	h.Handler = http.MaxBytesHandler(s.Accounts.ProtectForms(mux), maxFormBytes)
	return h
}

// Settle publishes the buffered clicks.
func (h *Handler) Settle(ctx context.Context) { h.clicks.Flush(ctx) }

// Close publishes the last clicks.
func (h *Handler) Close(ctx context.Context) { h.clicks.Close(ctx) }

// withLink passes on the request's link, read consistently, if it is active, and makes a page of any error.
func (h *Handler) withLink(serve func(http.ResponseWriter, *http.Request, link.Link) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		found, state, err := h.find(r.Context(), r.PathValue("code"))
		if err == nil && state != link.Active {
			page.Inactive(w, state)
			return
		}
		if err == nil {
			err = serve(w, r, found)
		}
		switch {
		case err == nil:
		case errors.Is(err, table.ErrNotFound):
			page.NotFound(w)
		case errors.Is(err, table.ErrLimit):
			page.Inactive(w, link.UsedUp)
		case problem.Status(err) != 0:
			refuse(w, problem.From(err), "That did not work", "")
		default:
			page.Unavailable(w, err)
		}
	}
}

func (h *Handler) find(ctx context.Context, code string) (link.Link, link.State, error) {
	found, err := h.store.Named(ctx, code)
	if err != nil {
		return found, "", err
	}
	bans, err := h.Bans.Get(ctx, bansFreshFor)
	if bans == nil {
		return found, "", err
	}
	if bans.Stops(&found) {
		return found, link.Blocked, nil
	}
	return found, found.State(h.Now()), nil
}

// open also serves a link that has no gate any more: a redirect's cache may not know yet, and would send it back here.
func (h *Handler) open(w http.ResponseWriter, r *http.Request, l link.Link) error {
	if usedUp, err := h.store.IsUsedUp(r.Context(), l); usedUp {
		return table.ErrLimit
	} else if err != nil {
		return err
	}
	for _, check := range []func(http.ResponseWriter, *http.Request, link.Link) (bool, error){h.checkViewer, h.checkPassword, h.takeUse} {
		if passed, err := check(w, r, l); !passed {
			return err
		}
	}
	location, _, seen := visitor.Follow(r, &l, h.key, h.Now())
	seeOther(w, location)
	if r.Method != http.MethodHead {
		h.clicks.Add(seen)
	}
	return nil
}

// seeOther is the only redirect here, since a 307 would post the password on to the destination.
func seeOther(w http.ResponseWriter, location string) {
	w.Header().Set("Location", location)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(http.StatusSeeOther)
}

// here returns the request's own address, with its query.
func here(r *http.Request, l link.Link) string {
	return visitor.WithQuery(link.ShortURL("/open", l.Code), r)
}

// checkViewer, like the checks after it, has answered the request unless it passes or returns an error.
func (h *Handler) checkViewer(w http.ResponseWriter, r *http.Request, l link.Link) (passed bool, err error) {
	if l.Viewers == nil {
		return true, nil
	}
	if key := r.PostFormValue("key"); key != "" {
		if err = h.Accounts.SignIn(w, r, key); err == nil {
			seeOther(w, here(r, l))
			return false, nil
		}
	} else if err = h.admit(r, l); err == nil {
		return true, nil
	}
	if problem.Status(err) == 0 {
		return false, err
	}
	signInPage(w, problem.From(err), here(r, l))
	return false, nil
}

func (h *Handler) admit(r *http.Request, l link.Link) error {
	identify := h.Accounts.BySession
	if r.Header.Get("Authorization") != "" {
		identify = h.Accounts.ByHeader
	}
	caller, err := identify(r)
	if err != nil {
		return err
	}
	if caller.Team.ID != l.Team.ID && !slices.ContainsFunc(l.Viewers, func(viewer link.Ref) bool { return viewer.ID == caller.User.ID }) {
		return problem.Forbidden("You are signed in as %s, and this link has not been shared with you.", caller.User.Name)
	}
	return caller.Require(account.Read)
}

func (h *Handler) checkPassword(w http.ResponseWriter, r *http.Request, l link.Link) (passed bool, err error) {
	if l.PasswordHash == "" {
		return true, nil
	}
	given := r.PostFormValue("password")
	if given == "" {
		passwordPage(w, nil, here(r, l))
		return false, nil
	}
	// An attempt is counted before it is checked, so that guesses sent together cannot pass the limit.
	limit := ratelimit.Limit{Name: "password#" + l.ID + visitor.Network(r), Most: wrongPasswords, Window: attemptWindow, What: "wrong passwords in 10 minutes"}
	attempted := h.Now()
	if err := h.Limiter.Take(r.Context(), 1, limit); err != nil {
		return false, err
	}
	if !password.Matches(l.PasswordHash, given) {
		passwordPage(w, problem.New(http.StatusForbidden, "wrong_password", "That is not the password."), here(r, l))
		return false, nil
	}
	h.Limiter.Refund(r.Context(), 1, attempted, limit)
	return true, nil
}

func (h *Handler) takeUse(w http.ResponseWriter, r *http.Request, l link.Link) (passed bool, err error) {
	if l.MaxClicks == 0 {
		return true, nil
	}
	isPrefetch := r.Header.Get("Sec-Purpose") != "" || r.Header.Get("Purpose") != ""
	if r.Method == http.MethodHead || isPrefetch || agent.Parse(r.UserAgent()).Bot {
		limitedPage(w, here(r, l))
		return false, nil
	}
	err = h.store.Use(r.Context(), l)
	return err == nil, err
}

func (h *Handler) report(w http.ResponseWriter, r *http.Request, l link.Link) error {
	if err := h.Moderation.Report(r.Context(), visitor.Network(r), l, r.PostFormValue("reason")); err != nil {
		return err
	}
	page.Write(w, http.StatusOK, "Thank you", page.Paragraph("Your report has reached the people who run this service."))
	return nil
}
