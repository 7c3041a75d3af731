package qr

import (
	"image"
	"image/color"
	"image/draw"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	barcode "github.com/boombuler/barcode/qr"

	"hoplink/internal/base/rgb"
	"hoplink/internal/testkit/storetest"
)

func TestZBarReadsALongAddressUnderALogo(t *testing.T) {
	zbar := storetest.Require(t, "HOP_ZBARIMG")
	file := filepath.Join(t.TempDir(), "code.png")
	style := Style{size: 1024, level: barcode.H, background: rgb.Color{255, 255, 255}}
	for length := 60; length <= 140; length += 4 {
		picture := image.NewRGBA(image.Rect(0, 0, 200, 200))
		draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{20, 40, 160, 255}), image.Point{}, draw.Src)
		if length%8 == 0 {
			draw.Draw(picture, image.Rect(50, 40, 150, 120), image.White, image.Point{}, draw.Src)
		}
		address := ("https://go.example.org/" + strings.Repeat("spring-sale-", 12))[:length]
		data, err := style.draw(t.Context(), address, &logo{picture: picture})
		storetest.Must(t, err)
		storetest.Must(t, os.WriteFile(file, data, 0o600))
		read, err := exec.CommandContext(t.Context(), zbar, "-q", "--raw", "--nodbus", file).Output()
		if !strings.HasPrefix(string(read), address) {
			t.Errorf("%d characters read as %q (%v)", length, read, err)
		}
	}
}
