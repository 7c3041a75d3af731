package qr

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/service/shortener"
	"hoplink/internal/service/siteadmin"
)

// The limits of an archive, which keep it within what API Gateway waits for and what Lambda can return.
const (
	maxArchiveLinks = 1000
	maxArchiveBytes = 4 << 20
	maxArchiveTime  = 20 * time.Second
	maxArchivePages = 10
)

var errArchiveTooLarge = problem.Invalid("tag", "too_many_links",
	"These codes are too many for one download, which holds %d links, %d MB or what is drawn in %s. "+
		"Choose fewer links or a smaller size, or use hop qr --tag, which has no limit.",
	maxArchiveLinks, maxArchiveBytes>>20, text.Duration(int64(maxArchiveTime/time.Second)))

// Renderer draws the codes of the links that a caller may read, for the API and the dashboard.
type Renderer struct {
	Links   *shortener.Reader
	Domains *siteadmin.Service
	Now     func() time.Time
}

// Draw returns the image of a link's code.
func (p Renderer) Draw(ctx context.Context, l contract.Link, style Style) ([]byte, error) {
	emblem, err := p.logoOf(ctx, l, style)
	if err != nil {
		return nil, err
	}
	return style.draw(ctx, l.ShortURL, emblem)
}

// Check refuses what Draw would, but for a size that is too small.
func (p Renderer) Check(ctx context.Context, l contract.Link, style Style) error {
	style.Format = "svg"
	_, err := p.Draw(ctx, l, style)
	return err
}

// logoOf returns nil if the style has none.
func (p Renderer) logoOf(ctx context.Context, l contract.Link, style Style) (*logo, error) {
	if !style.hasLogo {
		return nil, nil
	}
	brand, err := p.Domains.BrandOf(ctx, l.Name())
	if err != nil {
		return nil, err
	}
	if brand.Logo == "" {
		return nil, problem.Invalid("logo", "no_logo", "The domain %s has no logo. An admin can give its brand one.", l.Domain)
	}
	return decodeLogo(brand.Logo)
}

// Archive returns a ZIP file with the codes of all links of a selection, or refuses.
func (p Renderer) Archive(ctx context.Context, caller account.Caller, selection contract.LinkFilter, style Style) ([]byte, error) {
	began := p.Now()
	links, err := p.list(ctx, caller, selection)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	archive := NewArchive(&data, style.Format, began)
	logos := map[string]*logo{}
	for _, l := range links {
		if logos[l.Domain] == nil {
			if logos[l.Domain], err = p.logoOf(ctx, l, style); err != nil {
				return nil, err
			}
		}
		image, err := style.draw(ctx, l.ShortURL, logos[l.Domain])
		if err != nil {
			return nil, err
		}
		if err := archive.Add(l.Name(), l, image); err != nil {
			return nil, fmt.Errorf("pack the QR code of %s: %w", l.Name(), err)
		}
		if data.Len() > maxArchiveBytes || p.Now().Sub(began) > maxArchiveTime {
			return nil, errArchiveTooLarge
		}
	}
	if err := archive.Close(); err != nil {
		return nil, fmt.Errorf("pack %d QR codes: %w", len(links), err)
	}
	if data.Len() > maxArchiveBytes {
		return nil, errArchiveTooLarge
	}
	return data.Bytes(), nil
}

func (p Renderer) list(ctx context.Context, caller account.Caller, selection contract.LinkFilter) (links []contract.Link, err error) {
	query := contract.LinkQuery{LinkFilter: selection, Limit: contract.MaxPageLinks}
	for range maxArchivePages {
		page, err := p.Links.List(ctx, caller, query)
		links = append(links, page.Links...)
		switch {
		case err != nil:
			return nil, err
		case len(links) > maxArchiveLinks:
			return nil, errArchiveTooLarge
		case page.Next == "" && len(links) == 0:
			return nil, problem.New(http.StatusNotFound, "not_found", "No link matches, so there is no code to draw.").At("tag")
		case page.Next == "":
			return links, nil
		}
		query.Cursor = page.Next
	}
	return nil, problem.Invalid("tag", "too_many_links",
		"The team has too many links to find these in one request. Use hop qr --tag, which has no limit.")
}
