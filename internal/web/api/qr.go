package api

import (
	"hoplink/internal/contract"
	"hoplink/internal/web/qr"
)

func qrOperations(renderer qr.Renderer) []operation {
	return []operation{{
		route:      "GET /links/{code}/qr",
		id:         "getQRCode",
		summary:    "Draw the short link as a QR code.",
		otherTypes: []string{"image/png", "image/svg+xml"},
		handler: does(func(c *callWith[contract.QRStyle]) error {
			found, err := renderer.Links.Get(c.Context(), c.caller, c.linkName())
			if err != nil {
				return err
			}
			style, err := qr.ParseStyle(c.query)
			if err != nil {
				return err
			}
			image, err := renderer.Draw(c.Context(), found, style)
			if err != nil {
				return err
			}
			return c.send(style.MediaType(), image)
		}),
	}, {
		route:      "GET /api/qr",
		id:         "getQRCodes",
		summary:    "Draw the codes of a tag's links, or of any that match, into a ZIP file.",
		otherTypes: []string{"application/zip"},
		handler: does(func(c *callWith[contract.QRArchiveQuery]) error {
			style, err := qr.ParseStyle(c.query.QRStyle)
			if err != nil {
				return err
			}
			archive, err := renderer.Archive(c.Context(), c.caller, c.query.LinkFilter, style)
			if err != nil {
				return err
			}
			return c.send("application/zip", archive)
		}),
	}}
}
