package dashboard_test

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestPagesAreCompressedUnlessAnotherSiteCouldHaveAskedForThem(t *testing.T) {
	h := hoptest.New(t)
	h.Create(`{"url":"https://example.com/menu"}`)
	cookie := session(h, h.Key)
	for _, c := range []struct{ path, site, byUser, encoding, text string }{
		{"/app", "none", "?1", "gzip", "example.com/menu"},
		{"/app?q=menu", "same-origin", "?1", "gzip", "example.com/menu"},
		{"/app?q=menu", "cross-site", "?1", "", "example.com/menu"},
		{"/app?q=menu", "same-site", "?1", "", "example.com/menu"},
		{"/app?q=menu", "same-origin", "", "", "example.com/menu"},
		{"/app?q=menu", "", "", "", "example.com/menu"},
		{"/app/static/app.css", "", "", "gzip", ".links"},
		{"/app/static/list.js", "same-origin", "", "gzip", "countAll"},
	} {
		got := h.As("").Do("GET "+c.path, "",
			"Cookie", cookie, "Accept-Encoding", "gzip, zstd", "Sec-Fetch-Site", c.site, "Sec-Fetch-User", c.byUser)
		if encoding := got.Want(200).Header.Get("Content-Encoding"); encoding != c.encoding {
			t.Fatalf("%+v: the encoding is %q", c, encoding)
		}
		if c.encoding != "" {
			unpacking, err := gzip.NewReader(strings.NewReader(got.Body))
			storetest.Must(t, err)
			text, err := io.ReadAll(unpacking)
			storetest.Must(t, err)
			got.Body = string(text)
		}
		got.WantText(c.text)
	}
}
