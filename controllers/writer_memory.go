package controllers

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/postgreswriter/postgres-writer-operator/api/v1"
	"github.com/postgreswriter/postgres-writer-operator/internal/budget"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/declared"
	"github.com/postgreswriter/postgres-writer-operator/internal/postgres/ledger"
)

// DefaultMemoryBudget suits a container of 512 MiB.
const DefaultMemoryBudget = 256 << 20

// writerID tells a writer from a namesake, whose cleanup may still be under way.
type writerID struct {
	key client.ObjectKey
	uid types.UID
}

// memoryBudget groups writers by connection, so that a slow database cannot hold all of it with many passes.
type memoryBudget = budget.Budget[writerID]

// passMemory is what one sync or cleanup has of the memory budget. A pass asks before each step that takes memory, and
// ends with budget.ErrWaiting if it is refused. The writer is queued again when that much has been set aside for it.
type passMemory struct {
	*budget.Reservation[writerID]
	// claims is what the writer's claims are expected to take, and declared what its declaration does.
	claims, declared int64
}

// openMemory is for a pass that has its session, so that no memory is held during a wait for one. The caller must Close it.
func (r *writerReconciler) openMemory(w *v1.PostgresWriter) *passMemory {
	return &passMemory{
		Reservation: r.budget.Open(writerID{client.ObjectKeyFromObject(w), w.UID}, poolName(connectionKey(w))),
		claims:      ledger.ClaimsFootprint(int(w.Status.Rows)),
	}
}

// reserve asks for the expected claims too: a pass that will have to wait for them had better not start.
func (m *passMemory) reserve(bytes int64) error { return m.Grow(bytes + m.claims) }

// reserveDeclaration also gives back what only the reading and parsing took.
func (m *passMemory) reserveDeclaration(declaration declared.Declaration) error {
	m.declared = declaration.Footprint()
	m.Shrink(m.declared + m.claims)
	return m.reserve(m.declared)
}

// reserveClaims is for Terms. The ledger may have more than the status says: a predecessor's claims, or long keys.
func (m *passMemory) reserveClaims(bytes int64) error { return m.Grow(m.declared + bytes) }

// reserveCleanup is all that a cleanup needs.
func (m *passMemory) reserveCleanup(terms *postgres.Policy) error {
	terms.ReserveClaims = m.reserveClaims
	return m.reserve(0)
}

// parseFootprint is a guess at the memory that parsing a document takes, which for YAML is mostly its syntax tree.
func parseFootprint[T string | []byte](document T) (bytes int64) {
	const perByte, perDelimiter = 4, 350
	for i := range len(document) {
		if bytes += perByte; strings.IndexByte("\n\r,;|\t:[{", document[i]) >= 0 {
			bytes += perDelimiter
		}
	}
	return bytes
}
