package qr

import (
	"cmp"
	"strconv"
	"strings"

	barcode "github.com/boombuler/barcode/qr"

	"hoplink/internal/base/problem"
	"hoplink/internal/base/rgb"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
)

// The sizes of an image, in pixels.
const (
	DefaultSize = 512
	minSize     = 64
	maxSize     = 4096
)

// A camera must tell the two colours apart on paper and in poor light, so both their ratio and their difference have a floor.
const (
	minContrast      = 3
	minLuminanceStep = 0.4
)

var levels = map[string]barcode.ErrorCorrectionLevel{"L": barcode.L, "M": barcode.M, "Q": barcode.Q, "H": barcode.H}

// Style is how a code is drawn.
type Style struct {
	// Format is png or svg.
	Format            string
	size              int
	color, background rgb.Color
	level             barcode.ErrorCorrectionLevel
	hasLogo, tracks   bool
}

// ParseStyle checks the style that a request asks for.
func ParseStyle(asked contract.QRStyle) (s Style, err error) {
	s.Format = cmp.Or(asked.Format, "png")
	if s.Format != "png" && s.Format != "svg" {
		return s, problem.Invalid("format", "invalid_format", "The format is png or svg, not %s.", problem.Quote(s.Format))
	}
	s.size, err = strconv.Atoi(cmp.Or(asked.Size, strconv.Itoa(DefaultSize)))
	if err != nil || s.size < minSize || s.size > maxSize {
		return s, problem.Invalid("size", "invalid_size",
			`"size" is a whole number from %d to %d, not %s.`, minSize, maxSize, problem.Quote(asked.Size))
	}
	err = cmp.Or(readSwitch("logo", asked.Logo, &s.hasLogo), readSwitch("track", asked.Track, &s.tracks), s.readColors(asked))
	if err != nil {
		return s, err
	}
	err = s.readLevel(asked.Level)
	return s, err
}

// readSwitch takes a parameter with no value for true.
func readSwitch(name string, given contract.Optional[string], target *bool) (err error) {
	if !given.Present {
		return nil
	}
	if *target, err = fieldtext.ParseSwitch(cmp.Or(given.Value, "true")); err != nil {
		return problem.Invalid(name, "invalid_"+name, "%q is true or false, not %s.", name, problem.Quote(given.Value))
	}
	return nil
}

func (s *Style) readColors(asked contract.QRStyle) error {
	read := func(name, given string, target *rgb.Color, usual rgb.Color) error {
		color, isColor := rgb.Parse(cmp.Or(given, usual.String()))
		if !isColor {
			return problem.Invalid(name, "invalid_color", "%s is not a colour such as 1a237e.", problem.Quote(given))
		}
		*target = color
		return nil
	}
	err := cmp.Or(read("color", asked.Color, &s.color, rgb.Black), read("background", asked.Background, &s.background, rgb.White))
	if err != nil {
		return err
	}
	step := s.background.Luminance() - s.color.Luminance()
	switch {
	case step < 0:
		return problem.Invalid("color", "will_not_scan",
			"Not all scanners read a light code on a dark background, as %s on %s is. Choose a dark colour on a light one.", s.color, s.background)
	case step < minLuminanceStep || rgb.Contrast(s.color, s.background) < minContrast:
		return problem.Invalid("color", "will_not_scan",
			"%s on %s has too little contrast to scan reliably. Choose a darker colour, or a lighter background.", s.color, s.background)
	}
	return nil
}

func (s *Style) readLevel(name string) error {
	usual := "M"
	if s.hasLogo {
		usual = "H"
	}
	var isLevel bool
	s.level, isLevel = levels[strings.ToUpper(cmp.Or(name, usual))]
	switch {
	case !isLevel:
		return problem.Invalid("level", "invalid_level", "The level of error correction is L, M, Q or H, not %s.", problem.Quote(name))
	case s.hasLogo && s.level < barcode.Q:
		return problem.Invalid("level", "will_not_scan", "A logo covers part of the code, so it needs the error correction Q or H.")
	}
	return nil
}

// Address returns the text of a short link's code.
func (s Style) Address(shortURL string) string {
	if s.tracks {
		return shortURL + "?" + link.ScanMarker
	}
	return shortURL
}
