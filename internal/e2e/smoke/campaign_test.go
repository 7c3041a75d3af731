package smoke

import (
	"archive/zip"
	"io/fs"
	"strings"

	"hoplink/internal/testkit/storetest"
)

func checkCampaign(r run) {
	tag := "campaign-" + r.name
	path := "/links/" + tag
	wanted := `{"url":"https://old.example.org/` + tag + `","tags":["` + tag + `","print"],"forwardQuery":true}`
	for _, status := range []int{201, 200} {
		r.Do("PUT "+path, wanted).Want(status)
	}
	r.Visit("/"+tag+"?qr&a=1").WantRedirect(302, "https://old.example.org/"+tag+"?a=1")
	r.eventually("the link in the list", func() bool {
		return strings.Contains(r.Do("GET /links?state=active&createdBy="+r.name+"&tag=print&tag="+tag, "").Want(200).Body, tag)
	})
	r.Do("GET /api/tags", "").Want(200).WantText(`{"name":"` + tag + `","links":1}`)

	packed := r.Do("GET /api/qr?track=true&color=1a237e&tag="+tag, "").Want(200).Body
	archive, err := zip.NewReader(strings.NewReader(packed), int64(len(packed)))
	storetest.Must(r.t, err)
	_, err = fs.ReadFile(archive, tag+".png")
	storetest.Must(r.t, err)

	r.Do("POST /api/update", `{"links":[{"code":"`+tag+`","title":"Fair"}]}`).Want(200).WantText(`"changes":[{"field":"title","to":"Fair"}]`)
	r.Do("POST /api/bulk", `{"select":{"tags":["`+tag+`"]},"replace":{"old":"old.example.org","new":"new.example.org"}}`).
		Want(200).WantNo("error")
	r.Do("GET "+path, "").WantText("https://new.example.org/")
	r.eventually("the scan", func() bool { return storetest.Sprint(r.Stats(tag, "").Triggers) == "[{qr 1}]" })
}
