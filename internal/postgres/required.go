package postgres

import "slices"

// checkInserts refuses new rows that could only fail, before they cost the table a sequence value on every retry.
func (p *pass) checkInserts(steps []*step) error {
	// A row found by its former key does not have its new one yet either.
	unseen := filtered(steps, func(st *step) bool {
		return st.inserts() || slices.ContainsFunc(st.stored.differs, func(d difference) bool { return slices.Contains(p.key, d.cell.column) })
	})
	if err := checkDistinct(p.session, mapped(unseen, func(st *step) *row { return st.row }), p.key); err != nil || p.table.HasTriggers {
		return err
	}
	required := filtered(p.table.Columns, (*column).refusesNull)
	for _, st := range filtered(unseen, (*step).inserts) {
		missing := filtered(required, func(c *column) bool {
			if value := find(st.row.declared, c); value != nil {
				return value.null
			}
			return !c.fillsItself()
		})
		if len(missing) > 0 {
			emptyCell := slices.ContainsFunc(st.row.declared, func(c cell) bool { return c.emptyTextCell() && slices.Contains(missing, c.column) })
			if emptyCell {
				return failure(ReasonConstraintViolation, "%s has no value for column %s, which table %s requires; give one. %s",
					st.row, columnListing(missing), p.table, emptyCellAdvice)
			}
			return failure(ReasonConstraintViolation,
				"%s has no value for column %s, which table %s requires; give one, or use valueFrom.generated for a time or a UUID",
				st.row, columnListing(missing), p.table)
		}
	}
	return nil
}
