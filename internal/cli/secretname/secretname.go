// Package secretname tells by its name whether a column may hold a secret.
package secretname

import "regexp"

// Words is a pattern for what secrets are called. PostgreSQL can read it too.
const Words = `password|passwd|pwd|passphrase|secret|token|credential|(?:api|access|private|secret|signing|encryption|auth)_?key`

var (
	// likely goes by the end of a name, so that it takes password_hash and leaves token_type.
	likely = regexp.MustCompile(`(?i)(?:password|secret|(?:^|_)(?:` + Words + `|pass|salt|otp|(?:recovery|backup)_code))s?` +
		`(?:_?(?:hash|hashed|digest|encrypted|enc|ciphertext|plain|value|sha\d*|md5))?$|^(?:encrypted|hashed)_`)
	password  = regexp.MustCompile(`(?i)passw(or)?d(_?(hash|digest))?$`)
	camelHump = regexp.MustCompile(`([a-z\d])([A-Z])`)
)

// Likely says that the name is one that secrets often have, such as api_key or accessToken.
func Likely(name string) bool { return likely.MatchString(camelHump.ReplaceAllString(name, "${1}_$2")) }

// Password says that the name is a password's. No command prints such a column.
func Password(name string) bool { return password.MatchString(name) }
