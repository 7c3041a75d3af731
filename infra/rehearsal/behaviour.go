package rehearsal

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"hoplink/infra/assembly"
	"hoplink/internal/base/lists"
)

// behaviour is a cache behaviour, with its policies read in.
type behaviour struct {
	PathPattern             string
	TargetOriginID          string
	ViewerProtocolPolicy    string
	AllowedMethods          []string
	CachePolicyID           string
	OriginRequestPolicyID   string
	ResponseHeadersPolicyID string
	RealtimeLogConfigArn    string

	forwarding forwarding
	maxTTL     time.Duration
	// keyHeaders are part of the cache's key.
	keyHeaders      []string
	responseHeaders []responseHeader
	log             *edgeLog
}

type forwarding struct {
	HeadersConfig struct {
		HeaderBehavior string
		Headers        []string
	}
	CookiesConfig      struct{ Cookies []string }
	QueryStringsConfig struct{ QueryStringBehavior string }
}

type responseHeader struct {
	Header, Value string
	Override      bool
}

// load reads the policies that the behaviour names.
// It takes a managed cache policy for one that caches nothing, since the stack uses no other.
func (b *behaviour) load(r *Rehearsal) {
	if b.AllowedMethods == nil {
		b.AllowedMethods = []string{http.MethodGet, http.MethodHead}
	}
	if policy := r.Assembly.Named(b.OriginRequestPolicyID); policy != nil {
		b.forwarding = assembly.Properties[struct{ OriginRequestPolicyConfig forwarding }](policy).OriginRequestPolicyConfig
	}
	if policy := r.Assembly.Named(b.CachePolicyID); policy != nil {
		type cachePolicy struct {
			CachePolicyConfig struct {
				MaxTTL                                   time.Duration
				ParametersInCacheKeyAndForwardedToOrigin forwarding
			}
		}
		config := assembly.Properties[cachePolicy](policy).CachePolicyConfig
		b.maxTTL = config.MaxTTL * time.Second
		b.keyHeaders = config.ParametersInCacheKeyAndForwardedToOrigin.HeadersConfig.Headers
	}
	if policy := r.Assembly.Named(b.ResponseHeadersPolicyID); policy != nil {
		b.responseHeaders = responseHeaders(policy)
	}
	if config := r.Assembly.Named(b.RealtimeLogConfigArn); config != nil {
		b.log = r.newEdgeLog(config)
	}
}

func responseHeaders(policy *assembly.Resource) []responseHeader {
	type headersPolicy struct {
		ResponseHeadersPolicyConfig struct {
			CustomHeadersConfig   struct{ Items []responseHeader }
			SecurityHeadersConfig map[string]securityHeader
		}
	}
	config := assembly.Properties[headersPolicy](policy).ResponseHeadersPolicyConfig
	headers := config.CustomHeadersConfig.Items
	for kind, security := range config.SecurityHeadersConfig {
		headers = append(headers, security.header(kind))
	}
	return headers
}

// securityHeader has the fields of every kind of security header that the stack sets.
type securityHeader struct {
	Override                    bool
	AccessControlMaxAgeSec      int
	FrameOption, ReferrerPolicy string
}

func (s securityHeader) header(kind string) responseHeader {
	var name, value string
	switch kind {
	case "StrictTransportSecurity":
		name = "Strict-Transport-Security"
		value = fmt.Sprint("max-age=", s.AccessControlMaxAgeSec)
	case "ContentTypeOptions":
		name, value = "X-Content-Type-Options", "nosniff"
	case "FrameOptions":
		name, value = "X-Frame-Options", s.FrameOption
	case "ReferrerPolicy":
		name, value = "Referrer-Policy", s.ReferrerPolicy
	}
	return responseHeader{Header: name, Value: value, Override: s.Override}
}

func (b *behaviour) cacheKey(r *http.Request) string {
	parts := lists.Convert(b.keyHeaders, r.Header.Get)
	parts = append(parts, r.URL.EscapedPath())
	return strings.Join(parts, "\n")
}

// forward returns what the origin gets of a viewer's request.
func (b *behaviour) forward(r *http.Request, body []byte) message {
	known := r.Header.Clone()
	known.Set("CloudFront-Viewer-Address", strings.NewReplacer("[", "", "]", "").Replace(r.RemoteAddr))
	known.Set("CloudFront-Viewer-Country", viewerCountry)
	known.Set("CloudFront-Viewer-Country-Region", "ZH")
	known.Set("CloudFront-Viewer-City", "The%20Hague")

	forwarded := message{method: r.Method, path: r.URL.Path, body: body, header: http.Header{"User-Agent": {"Amazon CloudFront"}}}

	for name, values := range known {
		isListed := slices.ContainsFunc(b.forwarding.HeadersConfig.Headers, func(listed string) bool { return strings.EqualFold(listed, name) })
		if isListed != (b.forwarding.HeadersConfig.HeaderBehavior == "allExcept") || name == "Content-Type" {
			forwarded.header[name] = values
		}
	}
	b.keepListedCookies(r, forwarded.header)
	if b.forwarding.QueryStringsConfig.QueryStringBehavior == "all" {
		forwarded.query = r.URL.RawQuery
	}
	return forwarded
}

func (b *behaviour) keepListedCookies(r *http.Request, forwarded http.Header) {
	forwarded.Del("Cookie")
	kept := http.Request{Header: forwarded}
	for _, cookie := range r.Cookies() {
		if slices.ContainsFunc(b.forwarding.CookiesConfig.Cookies, func(pattern string) bool {
			// The rehearsal speaks plain HTTP, where cookies lack this prefix. A pattern that cannot be read matches nothing.
			isMatch, _ := path.Match(strings.TrimPrefix(pattern, "__Host-"), cookie.Name)
			return isMatch
		}) {
			kept.AddCookie(cookie)
		}
	}
}
