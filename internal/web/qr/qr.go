// Package qr draws the QR codes of links.
package qr

import (
	"context"
	"image"
	"image/color"
	"strings"

	barcode "github.com/boombuler/barcode/qr"

	"hoplink/internal/base/problem"
)

// quietZone is the light border that scanners need, in modules.
const quietZone = 4

// symbol is a QR code as modules, which are its squares.
type symbol struct {
	code image.Image
	// modules is its width.
	modules int
	// clearing is the modules that make room for a logo.
	clearing image.Rectangle
}

func (s Style) encode(shortURL string) (symbol, error) {
	code, err := barcode.Encode(s.Address(shortURL), s.level, barcode.Unicode)
	if err != nil { // Only a code of over a hundred letters outside the Basic Multilingual Plane is so long.
		return symbol{}, problem.Invalid("level", "too_long", "The short link is too long for a QR code with this error correction.")
	}
	return symbol{code: code, modules: code.Bounds().Dx()}, nil
}

// isDark is false for everything outside the code.
func (s symbol) isDark(x, y int) bool {
	at := image.Pt(x, y)
	return at.In(s.code.Bounds()) && !at.In(s.clearing) && s.code.At(x, y) == color.Black
}

// draw returns a square image. The logo may be nil.
func (s Style) draw(ctx context.Context, shortURL string, emblem *logo) ([]byte, error) {
	code, err := s.encode(shortURL)
	if err != nil {
		return nil, err
	}
	if emblem != nil {
		code.clearing = emblem.clearingIn(code.modules, s.level)
	}
	if s.Format == "svg" {
		return s.drawSVG(code, emblem), nil
	}
	return s.drawPNG(ctx, code, emblem)
}

// MediaType returns that of the style's images.
func (s Style) MediaType() string {
	if s.Format == "svg" {
		return "image/svg+xml"
	}
	return "image/png"
}

// ForTerminal returns lines of half blocks, black on white whatever the terminal's own colours.
func (s Style) ForTerminal(shortURL string) (string, error) {
	code, err := s.encode(shortURL)
	if err != nil {
		return "", err
	}
	var emblem strings.Builder
	for y := -quietZone; y < code.modules+quietZone; y += 2 {
		emblem.WriteString("\x1b[30;107m")
		for x := -quietZone; x < code.modules+quietZone; x++ {
			emblem.WriteString(halfBlocks(code.isDark(x, y), code.isDark(x, y+1)))
		}
		emblem.WriteString("\x1b[0m\n")
	}
	return emblem.String(), nil
}

// halfBlocks returns the character that draws two modules, one above the other.
func halfBlocks(upperIsDark, lowerIsDark bool) string {
	switch {
	case upperIsDark && lowerIsDark:
		return "█"
	case upperIsDark:
		return "▀"
	case lowerIsDark:
		return "▄"
	}
	return " "
}
