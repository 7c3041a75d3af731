package qr

import (
	"encoding/base64"
	"fmt"
	"image"
	_ "image/jpeg" // A logo is a JPEG or a PNG.
	"math"
	"strings"

	barcode "github.com/boombuler/barcode/qr"
)

// logoMargin is the light space around a logo, in modules.
const logoMargin = 0.5

// logo is a domain's, as its data URI and decoded.
type logo struct {
	uri     string
	picture image.Image
}

func decodeLogo(uri string) (*logo, error) {
	_, encoded, _ := strings.Cut(uri, ",")
	picture, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	if err != nil {
		return nil, fmt.Errorf("decode a domain's logo: %w", err)
	}
	return &logo{uri: uri, picture: picture}, nil
}

// clearingIn returns the modules in the middle of a code that the logo takes. They are about a quarter of what the level
// of error correction can restore, which leaves the rest for dirt and creases.
func (l *logo) clearingIn(modules int, level barcode.ErrorCorrectionLevel) image.Rectangle {
	const (
		longestSide = 3
		// The clearing stays out of the rows and columns of the three corners, which say how to read the code.
		corner = 9
		// From this width on, the clearing covers a pattern by which scanners align. With a wider one, ZBar misreads many codes.
		markedFrom, markedReach = 45, 3
	)
	share := 0.075
	if level == barcode.Q {
		share = 0.055
	}
	size := l.picture.Bounds().Size()
	stretch := math.Sqrt(min(max(float64(size.X)/float64(size.Y), 1.0/longestSide), longestSide))
	side := float64(modules) * math.Sqrt(share)
	farthest := modules/2 - corner
	if modules >= markedFrom {
		farthest = markedReach
	}
	// The code's width is odd, so only an odd number of modules is centred.
	reach := func(length float64) int { return min(int(length/2), farthest) }
	middle := image.Pt(modules/2, modules/2)
	half := image.Pt(reach(side*stretch), reach(side/stretch))
	return image.Rectangle{Min: middle.Sub(half), Max: middle.Add(half).Add(image.Pt(1, 1))}
}

// box is a place in modules, counted from the code's corner.
type box struct{ x, y, width, height float64 }

// placeIn returns the largest place in the middle of a clearing that keeps the logo's shape.
func (l *logo) placeIn(clearing image.Rectangle) box {
	size := l.picture.Bounds().Size()
	scale := min((float64(clearing.Dx())-2*logoMargin)/float64(size.X), (float64(clearing.Dy())-2*logoMargin)/float64(size.Y))
	place := box{width: scale * float64(size.X), height: scale * float64(size.Y)}
	place.x = (float64(clearing.Min.X+clearing.Max.X) - place.width) / 2
	place.y = (float64(clearing.Min.Y+clearing.Max.Y) - place.height) / 2
	return place
}
