package lambdahttp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hoplink/internal/base/problem"
	"hoplink/internal/web/visitor"
)

func TestTheHandlerSeesWhatTheVisitorSent(t *testing.T) {
	adapter := Adapter{Secrets: []string{"new", "old", ""}, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Add("Set-Cookie", "a=1")
		w.Header().Add("Set-Cookie", "b=2")
		fmt.Fprintf(w, "%s|%s|%s|%s|%d|%s|%s",
			r.URL.Path, r.URL.RawQuery, r.UserAgent(), visitor.Address(r), len(r.Cookies()), r.Header.Get(SecretHeader), body)
	})}
	for _, c := range []struct{ fields, headers, want string }{
		{`"rawPath":"/menu#old"`, "", `/menu#old|||192.0.2.9|0||`},
		{`"rawPath":"/50%","rawQueryString":"a=%20&a=2"`, "", `/50%|a=%20&a=2|`},
		{`"rawPath":"/caf%C3%A9"`, "", `/café|`},
		{`"cookies":["a=1","b=2"]`, `,"user-agent":"A (KHTML, like Gecko)"`, `|A (KHTML, like Gecko)|192.0.2.9|2|`},
		{`"rawPath":"/"`, `,"cloudfront-viewer-address":"198.51.100.1:443","x-forwarded-for":"203.0.113.1"`, `|198.51.100.1|`},
		{`"rawPath":"/"`, `,"cloudfront-viewer-address":"2001:db8::1:443"`, `|2001:db8::1|`},
		{`"rawPath":"/"`, `,"cloudfront-viewer-address":"[2001:db8::1]:443"`, `"cookies":["a=1","b=2"],"body":"/|||2001:db8::1|`},
		{`"body":"/w==","isBase64Encoded":true`, "", `"isBase64Encoded":true`},
	} {
		event := `{"requestContext":{"http":{"method":"GET","sourceIp":"192.0.2.9"}},` +
			`"headers":{"x-hop-origin-secret":"old"` + c.headers + `},` + c.fields + `}`
		if reply, err := adapter.Invoke(t.Context(), []byte(event)); err != nil || !strings.Contains(string(reply), c.want) {
			t.Errorf("%s\ngave %s %v, want %s", event, reply, err, c.want)
		}
	}
	for _, headers := range []string{``, `"x-hop-origin-secret":""`, `"x-hop-origin-secret":"new,old"`} {
		if reply, _ := adapter.Invoke(t.Context(), []byte(`{"headers":{`+headers+`}}`)); !strings.Contains(string(reply), `"statusCode":403`) {
			t.Errorf("with the headers {%s}: %s", headers, reply)
		}
	}
}

func TestARequestThatLambdaWouldCutOffGetsAProblemDocument(t *testing.T) {
	for code, handler := range map[string]http.HandlerFunc{
		"answer_too_large": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.Repeat([]byte(`"`), 4<<20)) },
		"out_of_time": func(w http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			problem.Write(w, r.Context().Err())
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 29*time.Second)
			defer cancel()
			adapter := Adapter{Handler: handler, Secrets: []string{"s"}}
			out, err := adapter.Invoke(ctx, []byte(`{"headers":{"x-hop-origin-secret":"s"}}`))
			if err != nil || ctx.Err() != nil || !bytes.Contains(out, []byte(code)) {
				t.Errorf("%.200s (%v, %v), want %s", out, err, ctx.Err(), code)
			}
		})
	}
}
