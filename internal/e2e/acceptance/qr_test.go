package acceptance

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io/fs"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"

	"hoplink/internal/base/rgb"
	"hoplink/internal/contract"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func scan(t *testing.T, picture image.Image) string { return scanSized(t, picture, false) }

func scanSized(t *testing.T, picture image.Image, isLarge bool) string {
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	must(t, err)
	// This reader's search for the corners misses some of the largest codes, plain ones too, so it is told that those fill the picture.
	hints := map[gozxing.DecodeHintType]any{}
	if isLarge {
		hints[gozxing.DecodeHintType_PURE_BARCODE] = true
	}
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, hints)
	if err != nil {
		return err.Error()
	}
	return result.GetText()
}

// paint draws the unit squares that Hop's SVG consists of, and its logo as a black box, which is the worst that one can be.
func paint(t *testing.T, svg string) image.Image {
	const scale = 4
	var parsed struct {
		ViewBox string `xml:"viewBox,attr"`
		Rect    struct {
			Fill string `xml:"fill,attr"`
		} `xml:"rect"`
		Path struct {
			Fill  string `xml:"fill,attr"`
			Steps string `xml:"d,attr"`
		} `xml:"path"`
		Logo struct {
			X      float64 `xml:"x,attr"`
			Y      float64 `xml:"y,attr"`
			Width  float64 `xml:"width,attr"`
			Height float64 `xml:"height,attr"`
		} `xml:"image"`
	}
	must(t, xml.Unmarshal([]byte(svg), &parsed))
	side, err := strconv.Atoi(strings.Fields(parsed.ViewBox)[2])
	must(t, err)
	picture := image.NewRGBA(image.Rect(0, 0, side*scale, side*scale))
	fill := func(colour string, x, y, width, height float64) {
		c, _ := rgb.Parse(colour)
		box := image.Rect(int(x*scale), int(y*scale), int((x+width)*scale), int((y+height)*scale))
		draw.Draw(picture, box, image.NewUniform(color.RGBA{R: c[0], G: c[1], B: c[2], A: 255}), image.Point{}, draw.Src)
	}
	fill(parsed.Rect.Fill, 0, 0, float64(side), float64(side))
	for _, square := range regexp.MustCompile(`M(\d+) (\d+)h1v1h-1z`).FindAllStringSubmatch(parsed.Path.Steps, -1) {
		x, _ := strconv.ParseFloat(square[1], 64)
		y, _ := strconv.ParseFloat(square[2], 64)
		fill(parsed.Path.Fill, x, y, 1, 1)
	}
	fill("#000", parsed.Logo.X, parsed.Logo.Y, parsed.Logo.Width, parsed.Logo.Height)
	return picture
}

func pictureIn(t *testing.T, format, file string) image.Image {
	if format == "svg" {
		return paint(t, file)
	}
	picture, err := png.Decode(strings.NewReader(file))
	must(t, err)
	return picture
}

// setLogo gives the main domain a logo in one colour.
func setLogo(t *testing.T, h *hoptest.Hop, width, height int, colour color.Color) {
	logo := image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{colour})
	var file bytes.Buffer
	must(t, png.Encode(&file, logo))
	h.Do("PATCH /api/domains/hop.example", `{"brand":{"logo":`+quote(contract.LogoOf(file.Bytes()))+`}}`).Want(200)
}

func TestQRCodesDecodeToTheShortLink(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	cookie := h.Submit("/app/login", url.Values{"key": {h.Key}}).Cookie()
	for _, alias := range []string{"menu", "メニュー"} {
		short := h.Create(aliased(alias)).ShortURL
		path := "/links/" + url.PathEscape(alias) + "/qr"
		for size, response := range map[int]hoptest.Response{
			512: h.Do("GET "+path, ""), 201: h.Do("GET "+path+"?size=201", ""), 1024: h.Visit("/app"+path+"?format=png", "Cookie", cookie),
		} {
			picture, err := png.Decode(strings.NewReader(response.Want(200).Body))
			must(t, err)
			equal(t, "PNG", fmt.Sprint(scan(t, picture), picture.Bounds().Dx()), fmt.Sprint(short, size))
		}
		equal(t, "SVG", scan(t, paint(t, h.Do("GET "+path+"?format=svg", "").Want(200).Body)), short)
	}
	h.Do("GET /links/menu/qr?format=gif", "").WantProblem(422, "invalid_format", "format")
	h.Do("GET /links/menu/qr?size=99999", "").WantProblem(422, "invalid_size", "size")
}

func TestACodeWithNoNewParameterIsAsItWasReleased(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	setLogo(t, h, 8, 8, color.Black)
	svg := h.Do("GET /links/menu/qr?format=svg", "").Body
	equal(t, "SVG", fmt.Sprintf("%x", sha256.Sum256([]byte(svg))), "ba65ddd706e40c3fb6f263edc26fbb056bd3eeb985e0ae0105d005c74f56330e")
	picture := pictureIn(t, "png", h.Do("GET /links/menu/qr", "").Body).(*image.Paletted)
	equal(t, "PNG", fmt.Sprintf("%x %v", sha256.Sum256(picture.Pix), picture.Palette),
		"6b7e1d289dea3988190fbe3961c238520dec8456346f0516aa0bf0f33c60782a [{255 255 255 255} {0 0 0 255}]")
}

func TestEveryVariantOfACodeDecodes(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	h := hoptest.New(t)
	colours := []string{"", "color=1a237e&background=%23fff8e1", "color=f00", "color=949494", "background=aaa"}
	turn := 0
	check := func(alias, style string) {
		for _, format := range []string{"png", "svg"} {
			for _, marker := range []string{"", "?qr"} {
				turn++
				query := fmt.Sprintf("format=%s&size=300&track=%t&%s&%s", format, marker != "", style, colours[turn%len(colours)])
				file := h.Do("GET /links/"+alias+"/qr?"+query, "").Want(200).Body
				equal(t, query, scanSized(t, pictureIn(t, format, file), len(alias) > 50), hoptest.BaseURL+"/"+alias+marker)
			}
		}
	}
	aliases := []string{"a", "spring-fair", strings.Repeat("long", 16)}
	for _, alias := range aliases {
		h.Create(aliased(alias))
		for _, level := range []string{"L", "m", "Q", "H"} {
			check(alias, "level="+level)
		}
	}
	for _, shape := range []image.Point{{X: 64, Y: 64}, {X: 200, Y: 40}, {X: 10, Y: 30}} {
		setLogo(t, h, shape.X, shape.Y, color.Black)
		for _, alias := range aliases {
			check(alias, "logo")
			check(alias, "logo=true&level=Q")
		}
	}
}

func TestACodeHasItsColoursAndTheLogo(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	setLogo(t, h, 20, 20, color.RGBA{G: 128, A: 255})
	const style = "color=1a237e&background=fff8e1&logo=true"
	picture := pictureIn(t, "png", h.Do("GET /links/menu/qr?"+style, "").Want(200).Body)
	equal(t, "corner, finder, middle", fmt.Sprint(picture.At(0, 0), picture.At(70, 70), picture.At(256, 256)),
		"{255 248 225 255} {26 35 126 255} {0 128 0 255}")
	h.Do("GET /links/menu/qr?format=svg&"+style, "").WantText(`fill="#fff8e1"`, `fill="#1a237e"`, `href="data:image/png;base64,`)
}

func TestACodeThatWillNotScanIsRefused(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Create(aliased("menu"))
	for query, want := range map[string]struct{ code, field string }{
		"color=ff0":                {"will_not_scan", "color"},
		"color=fff&background=000": {"will_not_scan", "color"},
		"background=777":           {"will_not_scan", "color"},
		"logo=true&level=M":        {"will_not_scan", "level"},
		"background=%22%3E":        {"invalid_color", "background"},
		"level=X":                  {"invalid_level", "level"},
		"track=maybe":              {"invalid_track", "track"},
		"logo=true":                {"no_logo", "logo"},
	} {
		h.Do("GET /links/menu/qr?"+query, "").WantProblem(422, want.code, want.field)
	}
}

func TestOnlyABareMarkerCountsAsAScanAndItIsNeverForwarded(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t, "--fallback-url=https://old.example/{code}")
	h.Create(`{"url":"a.org","alias":"menu","forwardQuery":true}`)
	h.Create(`{"url":"a.org","alias":"gated","forwardQuery":true,"maxClicks":9}`)
	for query, want := range map[string]string{"qr": "", "a=1&qr&b": "?a=1&b", "qr=1": "?qr=1", "qr=": "?qr=", "QR": "?QR", "aqr": "?aqr"} {
		h.Visit("/menu?"+query).WantRedirect(302, "https://a.org/"+want)
		h.Visit("/unknown?"+query).WantRedirect(302, "https://old.example/unknown"+want)
	}
	h.Press(h.Visit("/gated?qr&a=1").Want(303).Header.Get("Location")).WantRedirect(303, "https://a.org/?a=1")
	h.Count()
	equal(t, "triggers", storetest.Sprint(h.Stats("menu", "").Triggers, h.Stats("gated", "").Triggers), "[{link 4} {qr 2}] [{qr 1}]")
}

func TestATagsCodesComeAsAZipFile(t *testing.T) {
	t.Parallel()
	h := hoptest.New(t)
	h.Do("POST /api/import", batchOf(`{"url":"a.org","code":"ab","tags":["t"],"title":"=1+1"}`, `{"url":"a.org","code":"AB","tags":["t"]}`,
		`{"url":"a.org","code":"x/y","tags":["t"]}`, `{"url":"a.org","code":"untagged"}`)).Want(200)
	body := h.Do("GET /api/qr?tag=t&track=true", "").Want(200).Body
	archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
	must(t, err)
	equal(t, "files", len(archive.File), 4)
	for name, code := range map[string]string{"x-y.png": "x/y", "AB.png": "AB", "ab (2).png": "ab"} {
		file, err := fs.ReadFile(archive, name)
		must(t, err)
		equal(t, name, scan(t, pictureIn(t, "png", string(file))), hoptest.BaseURL+"/"+code+"?qr")
	}
	index, err := fs.ReadFile(archive, "links.csv")
	must(t, err)
	hoptest.Text(t, string(index)).WantText("ab (2).png,https://hop.example/ab,'=1+1,")
	h.Do("GET /api/qr?tag=none", "").WantProblem(404, "not_found", "tag")
}
