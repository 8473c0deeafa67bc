package postgres

// blameValue names the cell that made a query over the batch fail. If all parse, cause stands.
func blameValue(s Reader, b batch, cause error) error {
	parse := func(part []record) error {
		return s.Scan(batch(part).statement("SELECT count(*) FROM d"), new(int))
	}
	culprit := firstFailing(s, b, parse, aboutData, aboutData)
	if culprit == nil {
		return cause
	}
	for _, c := range culprit.cells {
		if err := s.Savepoint(func() error { return parse([]record{{cells: []cell{c}}}) }); aboutData(err) {
			return invalidValue(culprit.row, c, sqlState(err))
		}
	}
	return cause
}

// firstFailing keeps a half that succeeds, so that a clash between two records shows at the second; the caller fails
// the transaction either way. A half that fails in another way than the wanted one is passed over.
// An error that is no refusal of a record ends the search. All the tries together have no more records than the list.
func firstFailing(s Reader, all []record, try func([]record) error, refused, wanted func(error) bool) *record {
	if len(all) == 1 {
		return &all[0]
	}
	for len(all) > 0 {
		half := all[:max(len(all)/2, 1)]
		err := s.Savepoint(func() error { return try(half) })
		switch {
		case err != nil && !refused(err):
			return nil
		case err == nil || !wanted(err):
			all = all[len(half):]
		case len(half) > 1:
			all = half
		default:
			return &half[0]
		}
	}
	return nil
}
