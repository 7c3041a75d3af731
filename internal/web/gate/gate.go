// Package gate reveals the destination of a link that needs a sign-in, a password or a use counted.
package gate

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/account/audit"
	"hoplink/internal/account/ratelimit"
	"hoplink/internal/account/sso"
	"hoplink/internal/analytics/click"
	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/link"
	"hoplink/internal/link/ban"
	"hoplink/internal/link/linkstore"
	"hoplink/internal/link/site"
	"hoplink/internal/service"
	"hoplink/internal/service/moderation"
	"hoplink/internal/store/once"
	"hoplink/internal/store/stream"
	"hoplink/internal/store/table"
	"hoplink/internal/web/auth"
	"hoplink/internal/web/page"
	"hoplink/internal/web/visitor"
)

const (
	maxFormBytes = 16 << 10
	bansFreshFor = 5 * time.Second
	// passLife is how long the form that opened a link opens it again for nothing. It has only to outlast a second tap.
	passLife = 2 * time.Minute
	// reportLife is how long a page that has sent a report can be reloaded without sending another.
	reportLife = 24 * time.Hour
)

// Partitions start the keys of all that the gate writes, and its role allows no others.
var Partitions = []string{
	account.SessionPartition, account.LastUsePartition, audit.Partition,
	ratelimit.Partition, once.Partition, linkstore.UsesPartition, moderation.ReportsPartition,
}

// Handler serves /open.
type Handler struct {
	http.Handler
	Auth       *auth.Authenticator
	Moderation *moderation.Service
	Bans       *ban.Cache
	Limiter    *ratelimit.Limiter
	Sites      *site.Store
	// ProviderPath is where a sign-in at the provider begins. It is empty if there is none.
	ProviderPath string
	Now          func() time.Time

	store  *linkstore.Store
	clicks *click.Producer
	key    click.VisitorKey
	tokens click.Tokens
	// passes hold where a form has led.
	passes  once.Outcomes[string]
	reports once.Outcomes[struct{}]
}

// New returns the handler. Its owner must call Settle between responses.
func New(s *service.Set, clicks stream.Publisher, key click.VisitorKey) *Handler {
	h := &Handler{
		Auth: auth.New(s), Moderation: s.Moderation, Bans: s.Bans, Limiter: s.Limiter, Sites: s.Sites, Now: s.Now,
		store:   linkstore.New(s.Table),
		clicks:  click.NewProducer(clicks, s.Now),
		key:     key,
		tokens:  key.Tokens(),
		passes:  once.Outcomes[string]{Table: s.Table, Now: s.Now, Life: passLife},
		reports: once.Outcomes[struct{}]{Table: s.Table, Now: s.Now, Life: reportLife},
	}
	if s.Provider != nil {
		h.ProviderPath = sso.StartPath
	}
	mux := http.NewServeMux()
	mux.Handle("GET /open/{code}", h.withLink((*visit).open))
	mux.Handle("POST /open/{code}", h.withLink((*visit).open))
	mux.Handle("POST /open/{code}/report", h.withLink((*visit).report))
	mux.Handle("GET /open/{code}/sign-in/{domain}/{nonce}", h.withLink((*visit).handOver))
	mux.Handle("POST /open/{code}/sign-in/{domain}/{nonce}", h.withLink((*visit).handOver))
	mux.Handle("GET /open/{code}/ticket/{ticket}", h.withLink((*visit).takeOver))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { h.newVisit(w, r).look().NotFound().Write(w) })
	h.Handler = mux
	return h
}

// Settle publishes the buffered clicks.
func (h *Handler) Settle(ctx context.Context) { h.clicks.Flush(ctx) }

// Close publishes the last clicks, and returns how many the handler has ever dropped.
func (h *Handler) Close(ctx context.Context) (dropped int) { return h.clicks.Close(ctx) }

func (h *Handler) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{Handler: h, w: w, r: r, domain: visitor.Domain(r, h.Sites.Domains)}
}

// withLink passes on the request's link, read consistently, if it is active, and makes a page of any error.
func (h *Handler) withLink(serve func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := h.newVisit(w, r)
		err := v.begin(serve)
		switch {
		case err == nil:
		case errors.Is(err, table.ErrNotFound):
			v.look().NotFound().Write(w)
		case errors.Is(err, table.ErrLimit):
			v.ended(link.UsedUp)
		case problem.Status(err) != 0 && table.DamageIn(err) == nil:
			v.look().Refusal(problem.From(err), "That did not work", "").Write(w)
		default:
			problem.Log(err)
			page.Unavailable(w, err)
		}
	}
}

func (v *visit) begin(serve func(*visit) error) error {
	r := v.r
	if err := busy.ReadForm(r, maxFormBytes); err != nil {
		return err
	}
	// Privacy settings and in-app views hide a form's origin. Only signing in has anything to lose by that.
	hidesOrigin := r.Header.Get("Origin") == "null" && !r.PostForm.Has("key")
	if err := v.Auth.RefuseForeignForm(r); err != nil && !hidesOrigin {
		return err
	}
	if v.domain.IsRemoved {
		return table.ErrNotFound
	}
	if err := v.standIn(); err != nil {
		return err
	}
	if err := v.find(r.Context(), link.NameInRoute(v.domain.Key(), r.PathValue("code"))); err != nil {
		return err
	}
	v.r = withFirstReferrer(r, v.Sites.Domains)
	if v.link.TakesPaths() {
		v.rest, v.r.URL.RawQuery = visitor.CutRest(v.r.URL.RawQuery)
	}
	// Disabling a link must not get its owner out of a report. Only who has seen the link while it worked knows its id.
	isReported := r.PostForm.Get(page.LinkField) == v.link.ID && v.link.IsListed() && strings.HasSuffix(r.Pattern, "/report")
	// A link that is used up still answers the repeat of the form that took its last use.
	if v.state != link.Active && v.state != link.UsedUp && !isReported {
		v.ended(v.state)
		return nil
	}

	return serve(v)
}

func (v *visit) find(ctx context.Context, name link.Name) (err error) {
	if v.link, err = v.store.FindTyped(ctx, name); err != nil {
		return err
	}
	v.bans, err = v.Bans.Get(ctx, bansFreshFor)
	if v.bans == nil { // After a failure, the last list that was read will do.
		return err
	}
	v.state, err = v.store.StateOf(ctx, &v.link, link.Circumstances{Now: v.Now(), IsBanned: v.bans.Stops(&v.link)})
	return err
}
