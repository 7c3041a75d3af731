package deployment

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	json "github.com/go-json-experiment/json/v1"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/settings"
)

// maxDomains is how many there can be besides the main one.
const maxDomains = 20

// Domain is a host name with what AWS needs to serve it. The certificate and the zone are optional.
type Domain struct {
	Name           string `json:"name"`
	CertificateARN string `json:"certificateArn"`
	HostedZoneID   string `json:"hostedZoneId"`
}

// parseDomains reads names with commas between them, or a list in JSON of names and objects.
func parseDomains(text string) (domains []Domain, err error) {
	var entries []json.RawMessage
	if !strings.HasPrefix(strings.TrimSpace(text), "[") {
		names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
		entries = lists.Convert(names, func(name string) json.RawMessage { return plainjson.Bytes(name) })
	} else if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil, fmt.Errorf("is not a list in JSON: %w", err)
	}

	if len(entries) > maxDomains {
		return nil, fmt.Errorf("has %d domains, and the limit is %d", len(entries), maxDomains)
	}
	for _, entry := range entries {
		domain, err := parseDomain(entry)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(domains, func(earlier Domain) bool { return earlier.Name == domain.Name }) {
			return nil, fmt.Errorf("has %s twice", domain.Name)
		}
		domains = append(domains, domain)
	}
	return domains, nil
}

func parseDomain(entry json.RawMessage) (domain Domain, err error) {
	if json.Unmarshal(entry, &domain.Name) != nil {
		decoder := json.NewDecoder(bytes.NewReader(entry))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&domain); err != nil {
			return domain, fmt.Errorf("takes names, and objects with name, certificateArn and hostedZoneId: %w", err)
		}
	}

	typed := domain.Name
	if domain.Name, err = settings.Domain(typed); err != nil {
		return domain, fmt.Errorf("%q: %w", typed, err)
	}

	if _, err := validCertificate(domain.CertificateARN); err != nil && domain.CertificateARN != "" {
		return domain, fmt.Errorf("the certificateArn of %s %w", domain.Name, err)
	}
	if _, err := validHostedZone(domain.HostedZoneID); err != nil && domain.HostedZoneID != "" {
		return domain, fmt.Errorf("the hostedZoneId of %s %w", domain.Name, err)
	}
	return domain, nil
}
