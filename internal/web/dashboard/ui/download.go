package ui

import (
	"mime"
	"path/filepath"

	"hoplink/internal/web/qr"
	"hoplink/internal/web/statscsv"
)

// fileTypes are those of the files that pages send. A server's own table of types may lack some.
var fileTypes = map[string]string{".csv": statscsv.MediaType, ".png": "image/png", ".svg": "image/svg+xml", ".zip": "application/zip"}

// SendFile never fails.
func (r *Page) SendFile(disposition, name string, data []byte) error {
	r.Response.Header().Set("Content-Type", fileTypes[filepath.Ext(name)])
	r.Response.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": qr.FileName(name)}))
	_, _ = r.Response.Write(data) // Only a browser that has gone makes this fail.
	return nil
}
