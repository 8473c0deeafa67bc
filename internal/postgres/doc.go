// Package postgres keeps declared rows true in a PostgreSQL database: it plans, and then applies.
//
// A sync reads a snapshot of the catalog and the ledger. The planner compares the declared rows with the stored ones,
// through a handle that cannot write, and returns a Plan. If that is not empty, the sync takes the tables' locks, plans
// the pending rows again, and has the applier write them and their claims in the same transaction. MakePlan stops after
// the first plan, and Cleanup is a plan in which no row is declared.
//
// Values reach the server only as parameters, and names only as the catalog spells them.
package postgres
