package endpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// secret is a Secret's data, read in the spellings of the operators and charts that write one.
type secret map[string][]byte

const (
	superuser            = "postgres"
	keySuperuserPassword = "postgres-password"
)

var uriKeys = []string{"uri", "url", "DATABASE_URL"}

func keyOrigin(key string) string { return "the Secret's key " + key }

// text is the first of the keys that is not blank, trimmed.
func (s secret) text(keys ...string) fact {
	for _, key := range keys {
		if f := trimmed(string(s[key]), keyOrigin(key)); f != (fact{}) {
			return f
		}
	}
	return fact{}
}

// exact is the first of the keys that exists, byte for byte.
func (s secret) exact(keys ...string) fact {
	for _, key := range keys {
		if value, ok := s[key]; ok {
			return fact{string(value), keyOrigin(key)}
		}
	}
	return fact{}
}

// facts reads the separate keys. The master and attribute spellings are Crossplane's, for RDS and Aurora.
func (s secret) facts() facts {
	f := facts{
		port:           s.text("port"),
		database:       s.text("dbname", "database"),
		user:           s.text("username", "user", "master_username"),
		password:       s.exact("password", "attribute.password", "attribute.master_password"),
		sslMode:        s.text("sslmode"),
		channelBinding: s.text("channel_binding"),
	}.withAddress(s.text("host", "endpoint", "address"))
	// Beside a bare host, only the endpoint may have the port.
	return f.or(facts{}.withAddress(s.text("endpoint")))
}

// uriFacts reads the Secret's URI, if it has one. With an error, the facts are the protection that it asks for.
func (s secret) uriFacts() (facts, error) {
	uri := s.text(uriKeys...)
	if uri == (fact{}) {
		return facts{}, nil
	}
	// Bitnami pastes the password in unescaped. The rest is well formed once it is out.
	if password := s.facts().password.value; password != "" {
		uri.value = strings.Replace(uri.value, ":"+password+"@", "@", 1)
	}
	p, written, err := parseURI(uri.value)

	f := facts{sslMode: trimmed(p["sslmode"], uri.origin), channelBinding: trimmed(p["channel_binding"], uri.origin)}
	// Every server takes the usual negotiation too. What remains of this one is that it never ends in plain text.
	if p["sslnegotiation"] == "direct" && slices.Contains([]sslMode{"", sslAllow, sslPrefer}, sslMode(f.sslMode.value)) {
		f.sslMode = fact{string(sslRequire), uri.origin}
	}
	if p["sslrootcert"] == "system" {
		f.sslMode = fact{string(sslVerifyFull), uri.origin}
	}
	if err == nil {
		f.host, f.port = trimmed(p["host"], uri.origin), trimmed(p["port"], uri.origin)
		f.user, f.database = trimmed(p["user"], uri.origin), trimmed(p["dbname"], uri.origin)
		if password, ok := p["password"]; ok {
			f.password = fact{password, uri.origin}
		}
		err = p.checkForTenant(written)
	}
	if err != nil {
		return f, fmt.Errorf("%s %w", uri.origin, err)
	}
	return f, nil
}

// withSuperuser reads the Bitnami chart's Secret, which names no user: postgres-password is the
// superuser's, and password, if there is one, the application's.
func (s secret) withSuperuser(given facts, passwordKey string) facts {
	password := s.exact(keySuperuserPassword)
	if password == (fact{}) || s.text(uriKeys...) != (fact{}) {
		return given
	}
	own := s.facts()
	if passwordKey == keySuperuserPassword || given.password == (fact{}) {
		given.user = cmp.Or(given.user, fact{superuser, password.origin})
	}
	if passwordKey == "" && given.user.value == superuser && (own.user.value != superuser || own.password == fact{}) {
		given.password = password
	}
	return given
}

// mentionsPassword tells a password under a key that we do not know from a login that needs none.
func (s secret) mentionsPassword() bool {
	for key := range s {
		if strings.Contains(strings.ToLower(key), "pass") {
			return true
		}
	}
	return false
}
