package siteadmin

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"image"
	_ "image/jpeg" // The two formats of a logo.
	_ "image/png"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/rgb"
	"hoplink/internal/contract"
	"hoplink/internal/link"
	"hoplink/internal/link/site"
)

const maxLogoPixels = 1024

func setBrand(brand *site.Brand, field contract.Optional[contract.BrandFields]) error {
	if field.Null {
		*brand = site.Brand{}
	}
	parseName := func(text string) (string, error) { return link.ParseText("brand.name", text, contract.MaxBrandName) }
	return cmp.Or(
		contract.Parse(&brand.Name, field.Value.Name, parseName),
		contract.Parse(&brand.Color, field.Value.Color, parseColor),
		contract.Parse(&brand.Logo, field.Value.Logo, parseLogo),
		setTexts(&brand.Texts, field.Value.Texts),
	)
}

func setTexts(target *site.Texts, field contract.Optional[contract.BrandTextFields]) error {
	texts := contract.BrandTexts(*target)
	if field.Null {
		texts = contract.BrandTexts{}
	}
	for _, each := range contract.BrandTextsOf(&texts, &field.Value) {
		name := "brand.texts." + each.Name
		parse := func(text string) (string, error) { return parseParagraphs(name, text) }
		if each.IsHeading {
			parse = func(text string) (string, error) { return link.ParseText(name, text, contract.MaxBrandHeading) }
		}
		if err := contract.Parse(each.Value, *each.Field, parse); err != nil {
			return err
		}
	}
	*target = site.Texts(texts)
	return nil
}

// parseParagraphs returns a text with one line for each paragraph.
func parseParagraphs(field, text string) (string, error) {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	lines = slices.DeleteFunc(lists.Convert(lines, strings.TrimSpace), func(line string) bool { return line == "" })
	_, err := link.ParseText(field, strings.Join(lines, " "), contract.MaxBrandText)
	return strings.Join(lines, "\n"), err
}

// parseColor returns #rrggbb.
func parseColor(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	color, isColor := rgb.Parse(text)
	if !isColor {
		return "", problem.Invalid("brand.color", "invalid_color", "%s is not a colour such as #0b5fff.", problem.Quote(text))
	}
	return color.String(), nil
}

// parseLogo spells the URI anew from the image, so that nothing else of the text is kept.
func parseLogo(uri string) (string, error) {
	refuse := func(format string, args ...any) (string, error) {
		return "", problem.Invalid("brand.logo", "invalid_logo", format, args...)
	}
	if uri == "" {
		return "", nil
	}
	_, encoded, isData := strings.Cut(uri, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !isData || err != nil {
		return refuse("A logo is the image itself, as in data:image/png;base64,…, since Hop fetches nothing.")
	}
	if len(data) > contract.MaxLogoBytes {
		return refuse("The logo has %d KB, and the limit is %d KB.", (len(data)+1023)>>10, contract.MaxLogoBytes>>10)
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || format != "png" && format != "jpeg" {
		return refuse("The logo is neither a PNG nor a JPEG. If it is an SVG, export it as a PNG.")
	}
	if max(size.Width, size.Height) > maxLogoPixels {
		return refuse("The logo has %d by %d pixels, and the limit is %d each way.", size.Width, size.Height, maxLogoPixels)
	}
	if _, _, err := image.Decode(bytes.NewReader(data)); err != nil {
		return refuse("The logo's file is damaged: %v.", err)
	}
	return contract.LogoOf(data), nil
}
