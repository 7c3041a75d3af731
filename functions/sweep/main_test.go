package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"hoplink/internal/testkit/hoptest"
	"hoplink/internal/testkit/storetest"
)

func TestADeployThatPromotesAFurtherDomainIsToldToStop(t *testing.T) {
	h := hoptest.New(t, "--domains=tea.example")
	h.Create(`{"url":"example.org","alias":"sale","domain":"tea.example"}`)
	answers := make(chan []byte, 1)
	cloudFormation := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answers <- body
	}))
	defer cloudFormation.Close()

	for _, c := range []struct{ properties, want string }{
		{`"Main":"go.example.org","Further":["tea.example"]`, `"SUCCESS"`},
		{`"Main":"go.example.org","Further":[]`, `"SUCCESS"`},
		{`"Main":"tea.example","Further":[]`, `"FAILED"`},
	} {
		var in event
		sent := fmt.Sprintf(`{"RequestType":"Update","ResponseURL":%q,"ResourceProperties":{%s}}`, cloudFormation.URL, c.properties)
		storetest.Must(t, json.Unmarshal([]byte(sent), &in))
		storetest.Must(t, answerDeploy(t.Context(), h.Backend.Links, in))
		hoptest.Text(t, string(<-answers)).WantText(c.want, `"PhysicalResourceId":"domains"`)
	}
}
