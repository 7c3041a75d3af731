package reputation

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/VictoriaMetrics/easyproto"
	json "github.com/go-json-experiment/json/v1"
)

// unnamedThreat stands for a threat whose type the service does not give, or Hop does not know.
const unnamedThreat = "A_THREAT"

var webRisk = provider{baseURL: "https://webrisk.googleapis.com", path: webRiskPath, parse: parseWebRisk}

var safeBrowsing = provider{baseURL: "https://safebrowsing.googleapis.com", path: safeBrowsingPath, parse: parseSafeBrowsing}

func webRiskPath(address string) string {
	query := url.Values{"uri": {address}, "threatTypes": {"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE"}}
	return "/v1/uris:search?" + query.Encode()
}

// parseWebRisk returns a clean verdict with no expiry, so it is not reused. Web Risk gives an expiry only with a threat.
func parseWebRisk(_ string, body []byte, _ time.Time) (verdict, error) {
	var answer struct {
		Threat *struct {
			ThreatTypes []string  `json:"threatTypes"`
			ExpireTime  time.Time `json:"expireTime"`
		} `json:"threat"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return verdict{}, err
	}
	if answer.Threat == nil {
		return verdict{}, nil
	}
	return verdict{threat: firstThreat(answer.Threat.ThreatTypes), expires: answer.Threat.ExpireTime}, nil
}

func firstThreat(types []string) string { return cmp.Or(cmp.Or(types...), unnamedThreat) }

// safeBrowsingPath asks about one address at a time, because the answer names a match by a shortened form of the address.
func safeBrowsingPath(address string) string {
	return "/v5/urls:search?urls=" + url.QueryEscape(address)
}

// parseSafeBrowsing reads both JSON, which the service's reference describes, and protocol buffers, which its users report.
func parseSafeBrowsing(contentType string, body []byte, now time.Time) (verdict, error) {
	if strings.Contains(contentType, "protobuf") {
		return parseSearchMessage(body, now)
	}

	var answer struct {
		Threats []struct {
			ThreatTypes []string `json:"threatTypes"`
		} `json:"threats"`
		CacheDuration string `json:"cacheDuration"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return verdict{}, err
	}
	life, err := time.ParseDuration(cmp.Or(answer.CacheDuration, "0s"))
	if err != nil {
		return verdict{}, err
	}

	found := verdict{expires: now.Add(life)}
	for _, threat := range answer.Threats {
		found.threat = firstThreat(threat.ThreatTypes)
	}
	return found, nil
}

// The numbers of the fields that Hop reads in Safe Browsing's protocol buffers.
const (
	threatsField       = 1 // Of the response.
	cacheDurationField = 2 // Of the response.
	threatTypesField   = 2 // Of a threat.
	secondsField       = 1 // Of a duration.
)

var threatNames = map[uint64]string{1: "MALWARE", 2: "SOCIAL_ENGINEERING", 3: "UNWANTED_SOFTWARE", 4: "POTENTIALLY_HARMFUL_APPLICATION"}

// parseSearchMessage reads a SearchUrlsResponse. Of several threats it names the last.
func parseSearchMessage(message []byte, now time.Time) (found verdict, err error) {
	var field easyproto.FieldContext
	var threat, duration []byte
	for len(message) > 0 {
		if message, err = field.NextField(message); err != nil {
			return verdict{}, fmt.Errorf("read the answer: %w", err)
		}
		switch field.FieldNum {
		case threatsField:
			found.threat = unnamedThreat
			threat, _ = field.MessageData() // A threat that is not a message still counts, without a name.
		case cacheDurationField:
			duration, _ = field.MessageData() // Without a duration the verdict is not reused.
		}
	}

	types, err := easyproto.UnpackUint64s(threat, threatTypesField, nil)
	if err != nil {
		return verdict{}, fmt.Errorf("read the threat's types: %w", err)
	}
	if len(types) > 0 {
		found.threat = cmp.Or(threatNames[types[0]], unnamedThreat)
	}

	seconds, _, err := easyproto.GetInt64(duration, secondsField)
	if err != nil {
		return verdict{}, fmt.Errorf("read the cache duration: %w", err)
	}
	found.expires = now.Add(time.Duration(seconds) * time.Second)
	return found, nil
}
