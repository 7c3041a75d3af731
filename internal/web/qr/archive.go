package qr

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/named"
	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

// Archive writes codes into a ZIP file, with a sheet that says which file is for which link.
type Archive struct {
	zip    *zip.Writer
	format string
	now    time.Time
	taken  map[string]bool
	index  [][]sheet.Cell
}

// NewArchive begins an archive of images in a format.
func NewArchive(w io.Writer, format string, now time.Time) *Archive {
	return &Archive{zip: zip.NewWriter(w), format: format, now: now, taken: map[string]bool{}}
}

// FileName keeps a browser or an archive from taking part of a name for a folder.
func FileName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:*?"<>|`, r) {
			return '-'
		}
		return r
	}, name)
}

// Add names the image after the link. Most computers ignore letter case in a file's name, so codes that differ only in that are numbered.
func (a *Archive) Add(name link.Name, l contract.Link, image []byte) error {
	base := FileName(name.String())
	unique := base
	for n := 2; a.taken[named.Fold(unique)]; n++ {
		unique = fmt.Sprintf("%s (%d)", base, n)
	}
	a.taken[named.Fold(unique)] = true
	fileName := unique + "." + a.format
	a.index = append(a.index, lists.Convert([]string{fileName, l.ShortURL, l.Title, l.URL, l.State}, sheet.Text))
	file, err := a.create(fileName)
	if err == nil {
		_, err = file.Write(image)
	}
	return err
}

func (a *Archive) create(name string) (io.Writer, error) {
	return a.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: a.now})
}

// Close writes the sheet, and ends the archive.
func (a *Archive) Close() error {
	file, err := a.create("links.csv")
	if err == nil {
		err = sheet.WriteCells(file, []string{"file", "shortUrl", "title", "url", "state"}, a.index)
	}
	return errors.Join(err, a.zip.Close())
}
