package hashing_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/hashing"
)

const plain = "pä$$ wörd\t'𝄞"

var algorithms = []v1.HashAlgorithm{v1.HashBcrypt, v1.HashArgon2id, v1.HashDjangoPBKDF2, v1.HashSHA256}

func value(algorithm v1.HashAlgorithm, cost int, text string) hashing.Value {
	return new(hashing.Values).New(hashing.Scheme{Algorithm: algorithm, Cost: cost}, nil, text)
}

// answer asks, does the work if there is any, and asks again.
func answer(t *testing.T, writing bool, v hashing.Value, stored string) hashing.Answer {
	t.Helper()
	memory := &hashing.Memory{}
	work := memory.Begin(writing)
	_, err := work.Ask(v, stored)
	require.NoError(t, err, stored)
	require.NoError(t, work.Do(t.Context()))
	found, err := work.Ask(v, stored)
	require.NoError(t, err)
	require.NoError(t, work.Needed())
	return found
}

// python runs a script that has the plain text as bytes in p, and the arguments in args. Its libraries are OpenSSL, the
// reference implementation of Argon2, and OpenBSD's bcrypt.
func python(t *testing.T, script string, args ...string) []byte {
	t.Helper()
	const start = "import argon2, base64, bcrypt, hashlib, json, sys\np, args = sys.stdin.buffer.read(), sys.argv[1:]\n"
	var failures []string
	for _, program := range []string{"/usr/bin/python3", "python3"} {
		var complaint strings.Builder
		cmd := exec.CommandContext(t.Context(), program, append([]string{"-c", start + script}, args...)...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(plain), &complaint
		output, err := cmd.Output()
		if err == nil {
			return output
		}
		failures = append(failures, err.Error(), complaint.String())
	}
	require.Fail(t, "this needs Python with argon2-cffi and bcrypt: apt-get install python3-argon2 python3-bcrypt", "%s", failures)
	return nil
}

func TestOtherImplementationsVerifyOurHashes(t *testing.T) {
	t.Parallel()
	var hashes []string
	for _, algorithm := range algorithms {
		v := value(algorithm, algorithm.Costs().Default, plain)
		hashes = append(hashes, answer(t, true, v, "").New)
		require.Len(t, hashes[len(hashes)-1], v.Scheme.Length())
	}
	require.Equal(t, "True True True True\n", string(python(t, `
name, iterations, salt, key = args[2].split("$")
print(bcrypt.checkpw(p, args[0].encode()), argon2.PasswordHasher().verify(args[1], p),
	name == "pbkdf2_sha256" and base64.b64encode(hashlib.pbkdf2_hmac("sha256", p, salt.encode(), int(iterations))).decode() == key,
	hashlib.sha256(p).hexdigest() == args[3])`, hashes...)))
}

func TestWeVerifyTheHashesOfOtherImplementations(t *testing.T) {
	t.Parallel()
	var made map[v1.HashAlgorithm][]string
	require.NoError(t, json.Unmarshal(python(t, `
b64 = lambda key: base64.b64encode(key).decode()
crypt = lambda text, prefix=b"2b": bcrypt.hashpw(text, bcrypt.gensalt(5, prefix)).decode()
argon = lambda kind, kib, lanes, size: argon2.PasswordHasher(2, kib, lanes, size, type=kind).hash(p)
pbkdf2 = lambda digest: "pbkdf2_%s$1234$s.alt$%s" % (digest, b64(hashlib.pbkdf2_hmac(digest, p, b"s.alt", 1234)))
sha256 = hashlib.sha256(p).hexdigest()
print(json.dumps({
	"Bcrypt": [crypt(p), crypt(p, b"2a"), crypt(p).replace("$2b$", "$2y$")],
	"Argon2id": [argon(argon2.Type.ID, 64, 1, 16), argon(argon2.Type.ID, 1000, 3, 64)],
	"DjangoPBKDF2": [pbkdf2("sha256"), pbkdf2("sha1"), "bcrypt$" + crypt(p), "bcrypt_sha256$" + crypt(sha256.encode()),
		"argon2" + argon(argon2.Type.ID, 102400, 8, 32), "argon2" + argon(argon2.Type.I, 512, 2, 16),
		"scrypt$16384$salt$8$5$" + b64(hashlib.scrypt(p, salt=b"salt", n=16384, r=8, p=5, dklen=64))],
	"SHA256": [sha256, sha256.upper()]}))`), &made))
	require.Len(t, made, len(algorithms))
	for format, hashes := range made {
		for _, hash := range hashes {
			for _, algorithm := range algorithms {
				require.Equal(t, algorithm == format, answer(t, false, value(algorithm, 0, plain), hash).Verifies, "%s as %s", hash, algorithm)
			}
			require.Zero(t, answer(t, false, value(format, 0, plain+"x"), hash), hash)
			require.Equal(t, format != v1.HashSHA256, hashing.LooksHashed(hash), hash)
		}
	}
}

var (
	bcryptTail = "$" + strings.Repeat("a", 53)
	argonTail  = "$c2FsdHNhbHRzYWx0$" + strings.Repeat("A", 43)
	pbkdf2Tail = "$salt$" + strings.Repeat("A", 43) + "="
	scryptTail = "$" + strings.Repeat("A", 86) + "=="
)

func TestAStoredCostPastTheBoundsIsNotComputed(t *testing.T) {
	t.Parallel()
	const huge = "99999999999999999999999"
	for _, stored := range []string{
		"bcrypt$$2b$16" + bcryptTail, "bcrypt_sha256$$2b$99" + bcryptTail,
		"pbkdf2_sha256$10000001" + pbkdf2Tail, "pbkdf2_sha256$" + huge + pbkdf2Tail,
		"argon2$argon2id$v=19$m=131073,t=1,p=1" + argonTail, "argon2$argon2id$v=19$m=" + huge + ",t=1,p=1" + argonTail,
		"argon2$argon2i$v=19$m=8,t=11,p=1" + argonTail, "argon2$argon2id$v=19$m=8,t=1,p=256" + argonTail,
		"scrypt$262144$salt$8$1" + scryptTail, "scrypt$65536$salt$8$16" + scryptTail, "scrypt$2$salt$1$17" + scryptTail,
		"scrypt$" + huge + "$salt$" + huge + "$" + huge + scryptTail,
	} {
		work := new(hashing.Memory).Begin(true)
		_, err := work.Ask(value(v1.HashDjangoPBKDF2, 1000, plain), stored)
		require.ErrorIs(t, err, hashing.ErrTooCostly, stored)
		require.Zero(t, work.Len())
	}
}

func TestAMalformedHashDoesNotVerify(t *testing.T) {
	t.Parallel()
	for _, stored := range []string{
		"", "$", "!unusable", plain, "md5$salt$00", "bcrypt$$2b$00" + bcryptTail, "pbkdf2_sha256$0" + pbkdf2Tail, "pbkdf2_sha256$1$salt$",
		"argon2$argon2id$v=19$m=1,t=1,p=16" + argonTail, "argon2$argon2id$v=19$m=8,t=0,p=0" + argonTail,
		"argon2$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHRzYWx0$", "argon2$argon2id$v=19$m=8,t=1,p=1" + argonTail + "AA",
		"scrypt$3$salt$1$1" + scryptTail, "scrypt$2$salt$0$0" + scryptTail,
	} {
		found := answer(t, true, value(v1.HashDjangoPBKDF2, 1000, plain), stored)
		require.False(t, found.Verifies, stored)
		require.NotEmpty(t, found.New, stored)
	}
}

func TestTheLengthOfAHashIsKnownBeforehand(t *testing.T) {
	t.Parallel()
	for _, v := range []hashing.Value{value(v1.HashArgon2id, 10, plain), value(v1.HashDjangoPBKDF2, 1000, plain)} {
		require.Len(t, answer(t, true, v, "").New, v.Scheme.Length())
	}
}
