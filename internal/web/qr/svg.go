package qr

import (
	"fmt"
	"html"

	"hoplink/internal/base/rgb"
)

func (s Style) drawSVG(code symbol, emblem *logo) []byte {
	const opening = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[1]d" ` +
		`viewBox="0 0 %[2]d %[2]d" shape-rendering="crispEdges">` +
		`<rect width="%[2]d" height="%[2]d" fill="%[3]s"/><path %[4]sd="`
	background := "#fff"
	if s.background != rgb.White {
		background = s.background.String()
	}
	fill := ""
	if s.color != rgb.Black {
		fill = `fill="` + s.color.String() + `" `
	}
	svg := fmt.Appendf(nil, opening, s.size, code.modules+2*quietZone, background, fill)
	for y := range code.modules {
		for x := range code.modules {
			if code.isDark(x, y) {
				svg = fmt.Appendf(svg, "M%d %dh1v1h-1z", x+quietZone, y+quietZone)
			}
		}
	}
	svg = append(svg, `"/>`...)
	if emblem != nil {
		// Programs for print know the older xlink:href, and so do browsers.
		const element = `<image xmlns:xlink="http://www.w3.org/1999/xlink" x="%.3f" y="%.3f" width="%.3f" height="%.3f" xlink:href="%s"/>`
		place := emblem.placeIn(code.clearing)
		svg = fmt.Appendf(svg, element, place.x+quietZone, place.y+quietZone, place.width, place.height, html.EscapeString(emblem.uri))
	}
	return append(svg, `</svg>`...)
}
