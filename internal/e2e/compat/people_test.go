package compat

import (
	"os"
	"path/filepath"
	"testing"

	"hoplink/internal/store/table"
	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

// The session and the key are spelled out as the first release stored them, since its fixtures hold no secret of ana's.
func TestUsersKeysAndSessionsOfTheFirstReleaseKeepTheirRights(t *testing.T) {
	data := t.TempDir()
	must(t, os.WriteFile(filepath.Join(data, "hop.db"), load(t, releases(t)[0], "hop.db"), 0o600))
	h := hoptest.Reopen(t, storetest.SQLiteAt(t, data))
	user, err := h.Backend.Links.Get(t.Context(), table.Key{Partition: "users", Sort: "name#ana"}, table.Consistent)
	must(t, err)
	id := decode[struct{ ID string }](t, user.Data).ID
	hash := table.Hash("her key")
	for partition, record := range map[string]string{
		"key#" + hash:                        `{"id":"old","hash":"` + hash + `","userId":"` + id + `","user":"ana","scope":"full"}`,
		"session#" + table.Hash("HERCOOKIE"): `{"key":"` + hash + `","expires":"2031-01-31T00:00:00Z"}`,
	} {
		must(t, h.Backend.Links.Write(t.Context(), table.Put(table.NewItem(table.Alone(partition), []byte(record)), table.Absent)))
	}

	ana := h.As("her key")
	ana.Do("GET /api/me", "").WantText(`"teams":[{"team":"Events","user":"ana","role":"editor"}]`)
	h.Visit("/app", "Cookie", "__Host-hop_session=HERCOOKIE").Want(200).WantText(`id="url"`)
	ana.Edit("Menu", `{"title":"Still hers"}`)
	ana.Do("POST /api/users/ana/keys", "").Want(201)
	for _, route := range []string{"GET /api/audit", "GET /api/teams/Events/members", "POST /api/teams/Events/keys", "GET /api/users"} {
		ana.Do(route, "").Want(403)
	}
	ana.Do("DELETE /links/Menu?erase=true", "").Want(403)
	ana.Do("DELETE /links/Menu", "").Want(204)
}
