package qr

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"

	"golang.org/x/image/draw"

	"hoplink/internal/base/busy"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/rgb"
)

// drawPNG gives every module the same whole number of pixels, and the border what is left over.
func (s Style) drawPNG(ctx context.Context, code symbol, emblem *logo) ([]byte, error) {
	scale := s.size / (code.modules + 2*quietZone)
	if scale == 0 {
		return nil, problem.Invalid("size", "invalid_size", "This code needs a size of %d or more.", code.modules+2*quietZone)
	}
	end, err := busy.Pictures.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()

	border := (s.size - code.modules*scale) / 2
	squares := image.NewPaletted(image.Rect(0, 0, s.size, s.size), color.Palette{opaque(s.background), opaque(s.color)})
	// line returns one row of the picture's pixels, without the border.
	line := func(y int) []byte {
		start := squares.PixOffset(border, border+y)
		return squares.Pix[start : start+code.modules*scale]
	}
	for y := range code.modules * scale {
		if y%scale > 0 {
			copy(line(y), line(y-1))
			continue
		}
		for x := range code.modules * scale {
			if code.isDark(x/scale, y/scale) {
				line(y)[x] = 1
			}
		}
	}
	var picture image.Image = squares
	if emblem != nil {
		picture = withLogo{squares: squares, logo: emblem.scaled(code.clearing, scale, border, squares.Palette[0])}
	}
	var data bytes.Buffer
	if err := png.Encode(&data, picture); err != nil {
		return nil, fmt.Errorf("encode a QR code of %d pixels as PNG: %w", s.size, err)
	}
	return data.Bytes(), nil
}

func opaque(c rgb.Color) color.RGBA { return color.RGBA{R: c[0], G: c[1], B: c[2], A: 255} }

// scaled returns the logo on a background, with the bounds that it has in the whole picture.
func (l *logo) scaled(clearing image.Rectangle, scale, border int, background color.Color) *image.RGBA {
	pixel := func(modules float64) int { return border + int(math.Round(modules*float64(scale))) }
	place := l.placeIn(clearing)
	scaled := image.NewRGBA(image.Rect(pixel(place.x), pixel(place.y), pixel(place.x+place.width), pixel(place.y+place.height)))
	draw.Draw(scaled, scaled.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	if scaled.Rect.Dx() < l.picture.Bounds().Dx() {
		draw.CatmullRom.Scale(scaled, scaled.Rect, l.picture, l.picture.Bounds(), draw.Over, nil)
	} else { // The finer filter would take 40 MB for the largest code.
		draw.ApproxBiLinear.Scale(scaled, scaled.Rect, l.picture, l.picture.Bounds(), draw.Over, nil)
	}
	return scaled
}

// withLogo lays a logo over a code as it is read. One picture in full colour would take four times the memory.
type withLogo struct {
	squares *image.Paletted
	logo    *image.RGBA
}

func (w withLogo) ColorModel() color.Model { return color.RGBAModel }
func (w withLogo) Bounds() image.Rectangle { return w.squares.Rect }

// Opaque spares the encoder a look at every pixel.
func (w withLogo) Opaque() bool { return true }

func (w withLogo) At(x, y int) color.Color {
	if image.Pt(x, y).In(w.logo.Rect) {
		return w.logo.At(x, y)
	}
	return w.squares.At(x, y)
}
