package v1

import "fmt"

// HashedColumn is a column that gets the hash of its declared value.
type HashedColumn struct {
	// The column. Its declared value is the plain text.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="size(bytes(self)) <= 63",message="a column name has at most 63 bytes: spell it as the table does"
	Column string `json:"column"`

	// The format that the application expects. SHA256 is unsalted and in hex,
	// for random tokens rather than passwords.
	// +required
	Algorithm HashAlgorithm `json:"algorithm"`

	// The work that a new hash takes, in the algorithm's own unit.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000000
	Cost int32 `json:"cost,omitempty"`
}

// HashAlgorithm is a format of stored hashes.
// +kubebuilder:validation:Enum=Bcrypt;Argon2id;DjangoPBKDF2;SHA256
type HashAlgorithm string

// The formats of a hash.
const (
	HashBcrypt       HashAlgorithm = "Bcrypt"
	HashArgon2id     HashAlgorithm = "Argon2id"
	HashDjangoPBKDF2 HashAlgorithm = "DjangoPBKDF2"
	HashSHA256       HashAlgorithm = "SHA256"
)

func (f *faults) hashed(hashed []HashedColumn) {
	names := make([]string, len(hashed))
	for i, h := range hashed {
		names[i] = h.Column
		path := fmt.Sprintf("spec.hashed[%d]", i)
		if h.Algorithm == "" {
			f.add(path+".algorithm", "is required: name the format that the application expects")
		}
		enum(f, path+".algorithm", h.Algorithm, HashBcrypt, HashArgon2id, HashDjangoPBKDF2, HashSHA256)
	}
	f.columnNames("spec.hashed", ".column", names, MaxHashedColumns)
}
