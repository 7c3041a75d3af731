package link

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/base/settings"
)

// AllDomains stands for every domain where a request can name one.
const AllDomains = "*"

// Domain is a host name that short links start with.
type Domain struct {
	// Name is what the API calls it. Only that of the main domain can have a port.
	Name    string
	BaseURL string
	IsMain  bool
	// IsRemoved means that links are stored under the domain, and the settings no longer list it.
	IsRemoved bool
}

// Key returns what a Name has for the domain.
func (d Domain) Key() string {
	if d.IsMain {
		return ""
	}
	return d.Name
}

// IsSecure reports whether visitors reach the domain over HTTPS.
func (d Domain) IsSecure() bool { return strings.HasPrefix(d.BaseURL, "https:") }

// site returns the host with its port.
func (d Domain) site() string {
	_, site, _ := strings.Cut(d.BaseURL, "://")
	return site
}

// Domains are those of one deployment. The zero value has none, and is of no use.
type Domains struct {
	all []Domain
	// former are the names of the further domains that the deployment has had.
	former []string
}

// DomainsOf returns the domains that the settings name.
func DomainsOf(s settings.Settings) Domains {
	domains := NewDomains(s.BaseURL, s.Domains...)
	domains.former = s.FormerDomains
	return domains
}

// NewDomains returns the main domain at a base address, and further ones as the setting spells them.
func NewDomains(baseURL string, further ...string) Domains {
	main := Domain{BaseURL: baseURL, IsMain: true}
	main.Name = main.site()
	all := []Domain{main}
	for _, entry := range further {
		address := furtherURL(main, entry)
		all = append(all, Domain{Name: Host(address), BaseURL: address})
	}
	return Domains{all: all}
}

// furtherURL takes the scheme and the port from the main domain, where an entry of the setting has neither.
func furtherURL(main Domain, entry string) string {
	scheme, _, _ := strings.Cut(main.BaseURL, "://")
	switch {
	case strings.Contains(entry, "://"):
		return entry
	case main.IsSecure() && !strings.Contains(entry, "."): // No public certificate names a bare host.
		return "http://" + entry
	case strings.Contains(entry, ":"):
		return scheme + "://" + entry
	}
	return scheme + "://" + entry + strings.TrimPrefix(main.site(), Host(main.BaseURL))
}

// Check refuses a host that is there twice, since its links would be split over two names.
func (d Domains) Check() error {
	for i, domain := range d.all {
		host := Host(domain.BaseURL)
		switch slices.IndexFunc(d.all, func(other Domain) bool { return Host(other.BaseURL) == host }) {
		case i:
		case 0:
			return fmt.Errorf("%s is the main domain, so leave it out of the further ones", host)
		default:
			return fmt.Errorf("%s is listed twice", host)
		}
	}
	return nil
}

// Main returns the domain that has the API and the dashboard.
func (d Domains) Main() Domain { return d.all[0] }

// All returns the main domain, and then the others in the order of the setting.
func (d Domains) All() []Domain { return d.all }

// HasSeveral reports whether there is any domain besides the main one.
func (d Domains) HasSeveral() bool { return len(d.all) > 1 }

// Of returns the domain with this key, which may have been removed.
func (d Domains) Of(key string) Domain {
	if i := slices.IndexFunc(d.all, func(domain Domain) bool { return domain.Key() == key }); i >= 0 {
		return d.all[i]
	}
	return Domain{Name: key, BaseURL: furtherURL(d.Main(), key), IsRemoved: true}
}

// ShortURL returns the address that visitors open.
func (d Domains) ShortURL(name Name) string { return d.Of(name.Domain).BaseURL + name.Path() }

// ForHost returns the domain of a request's Host, which may have been removed. A host with or without www, or below a domain,
// belongs to the nearest one. Any other means the main domain, since a proxy or a health check may name Hop in any way.
func (d Domains) ForHost(host string) Domain {
	if !d.HasSeveral() && len(d.former) == 0 {
		return d.Main()
	}
	host, _, _ = strings.Cut(host, ":")
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	main := Host(d.Main().BaseURL)
	for name := host; name != ""; _, name, _ = strings.Cut(name, ".") {
		// A host beside the main one, below the same further domain, may be the name that a proxy or a script has for Hop.
		if name != host && "www."+name != host && IsWithin(main, name) {
			break
		}
		for _, spelling := range [...]string{name, "www." + name} {
			if spelling == main {
				return d.Main()
			}
			if slices.Contains(d.former, spelling) || slices.ContainsFunc(d.all, func(own Domain) bool { return own.Key() == spelling }) {
				return d.Of(spelling)
			}
		}
	}
	return d.Main()
}

// Find returns the domain that someone has named, with or without its scheme and its port. No name means the main domain.
func (d Domains) Find(typed string) (domain Domain, isKnown bool) {
	site := typedSite(typed)
	if site == "" || site == Host(d.Main().BaseURL) {
		return d.Main(), true
	}
	return d.At(site)
}

// At returns the domain that answers at the host and port of an address.
func (d Domains) At(site string) (domain Domain, isOwn bool) {
	i := slices.IndexFunc(d.all, func(domain Domain) bool { return site == domain.Name || site == domain.site() })
	if i < 0 {
		return Domain{}, false
	}
	return d.all[i], true
}

// HasHost reports whether a host, as Host spells it, is that of one of the domains.
func (d Domains) HasHost(host string) bool {
	return slices.ContainsFunc(d.all, func(domain Domain) bool { return Host(domain.BaseURL) == host })
}

// typedSite spells a host and its port as the settings do.
func typedSite(typed string) string {
	const longest = 300
	site := strings.ToLower(strings.TrimSpace(typed))
	site = strings.TrimPrefix(strings.TrimPrefix(site, "https://"), "http://")
	site = strings.TrimSuffix(strings.TrimSuffix(site, "/"), ".")
	if len(site) > longest {
		return site
	}
	if ascii, err := idna.Punycode.ToASCII(site); err == nil {
		return ascii
	}
	return site
}

// Parse is Find with a problem for a domain that Hop does not have.
func (d Domains) Parse(field, typed string) (Domain, error) {
	domain, isKnown := d.Find(typed)
	if !isKnown {
		names := lists.Convert(d.all, func(domain Domain) string { return domain.Name })
		return Domain{}, problem.Invalid(field, "unknown_domain",
			"%s is not a domain of this Hop, which has %s.", problem.Quote(typed), strings.Join(names, ", "))
	}
	return domain, nil
}

// Resolve returns a name with the key of the domain that was typed in it. An unknown domain stays, since it may still have links.
func (d Domains) Resolve(typed Name) Name {
	if domain, isKnown := d.Find(typed.Domain); isKnown {
		return Name{Domain: domain.Key(), Code: typed.Code}
	}
	return Name{Domain: typedSite(typed.Domain), Code: typed.Code}
}

// NotFound returns the problem for a name that has no link.
func (d Domains) NotFound(name Name) error {
	if _, err := d.Parse("domain", name.Domain); err != nil {
		return err
	}
	return problem.NotFound("link", d.Resolve(name).String())
}

// Scope is one domain, or all of them. The zero value is all.
type Scope struct {
	key   string
	isOne bool
}

// ParseScope reads the domain that a list is asked for. No name means the main domain.
func (d Domains) ParseScope(typed string) (Scope, error) {
	if typed == AllDomains {
		return Scope{}, nil
	}
	domain, err := d.Parse("domain", typed)
	return Scope{key: domain.Key(), isOne: true}, err
}

// IsAll reports whether the scope leaves nothing out.
func (s Scope) IsAll() bool { return !s.isOne }

// Has reports whether a link is in the scope.
func (s Scope) Has(name Name) bool { return !s.isOne || name.Domain == s.key }
