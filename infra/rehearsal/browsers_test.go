package rehearsal_test

import (
	"testing"

	"hoplink/infra/rehearsal"
	"hoplink/internal/testkit/hoptest"
)

func TestAListedSiteReachesBothFunctionsOfTheAPI(t *testing.T) {
	t.Parallel()
	const site = "https://cms.example"
	r := start(t, rehearsal.Options{Assembly: synthesized(t, cachedDomains...)})
	for _, response := range []hoptest.Response{
		r.As("").Do("OPTIONS /links", "", "Origin", site, "Access-Control-Request-Method", "POST").Want(204),
		r.Do("POST /links", plain, "Origin", site).Want(201),
		r.Do("GET /links", "", "Origin", site).Want(200),
	} {
		if got := response.Header.Get("Access-Control-Allow-Origin"); got != site {
			t.Errorf("an answer with %d allows %q", response.Status, got)
		}
	}
}
