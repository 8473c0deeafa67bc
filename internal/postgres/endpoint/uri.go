package endpoint

import (
	"errors"
	"maps"
	"net/url"
	"regexp"
	"strings"
)

var (
	// uriScheme also takes the spellings of JDBC, SQLAlchemy and Django.
	uriScheme = regexp.MustCompile(`^(?i)(jdbc:)?(postgres|postgresql|postgis)(\+\w+)?://`)

	errScheme   = errors.New("is not a PostgreSQL URI: write it as postgresql://user:password@host:port/database")
	errEscaping = errors.New("is not a well-formed URI: percent-encode any of % / ? @ & in its user, password and database")
)

// parseURI reads libpq's URI form, which net/url does not: it has host lists and sockets, and no fragment.
// With an error it still returns the query, as far as that could be read. written are the query's names, in order.
func parseURI(uri string) (_ parameters, written []string, _ error) {
	scheme := uriScheme.FindString(uri)
	if scheme == "" {
		return nil, nil, errScheme
	}
	wellFormed := true
	decode := func(text string) string {
		decoded, err := url.PathUnescape(text)
		wellFormed = wellFormed && err == nil
		return decoded
	}
	location, rawQuery, _ := strings.Cut(uri[len(scheme):], "?")

	query := parameters{}
	for pair := range strings.FieldsFuncSeq(rawQuery, func(r rune) bool { return r == '&' || r == '?' }) {
		name, value, ok := strings.Cut(pair, "=")
		// An @ or / here, or an @ in the path, means that a password ran over its end.
		if !ok && name != "ssl" || strings.ContainsAny(name, "@/") {
			wellFormed = false
			continue
		}
		query[decode(name)] = decode(value)
		written = append(written, decode(name))
	}
	query.translate(strings.HasPrefix(strings.ToLower(scheme), "jdbc:"))

	authority, database, _ := strings.Cut(location, "/")
	at := strings.LastIndex(authority, "@")
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	var hosts, ports []string
	for address := range strings.SplitSeq(authority[at+1:], ",") {
		host, port := splitAddress(address)
		hosts, ports = append(hosts, decode(host)), append(ports, port)
	}
	all := parameters{
		"user": decode(user), "password": decode(password), "dbname": decode(database),
		"host": strings.Join(hosts, ","), "port": strings.Join(ports, ","),
	}
	if !wellFormed || strings.Contains(database, "@") || strings.Count(uri, "?") > 1 {
		return query, written, errEscaping
	}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	maps.Copy(all, query)
	return all, written, nil
}
