package postgres

import "slices"

// claimID is a claim's primary key.
type claimID struct {
	target int64
	rowKey string
}

func (c *claim) id() claimID      { return claimID{c.TargetID, c.RowKey} }
func (c *claim) address() address { return address{rowKey: c.RowKey, matchKey: c.MatchKey} }

// claimSet is claims that can be found by id. It is a list first: walking or filling a large map takes many times as long.
type claimSet struct {
	all []*claim
	// byID is made when it is first needed. It goes by target, then by row key.
	byID map[int64]map[string]*claim
}

func (s *claimSet) find(id claimID) *claim {
	if s.byID == nil {
		s.byID = map[int64]map[string]*claim{}
		s.index(s.all)
	}
	return s.byID[id.target][id.rowKey]
}

// holding returns the claim in a slot, if it has the slot's key.
func (s *claimSet) holding(at slot) *claim {
	c := s.find(at.id)
	if c == nil || c.MatchKey != at.matchKey {
		return nil
	}
	return c
}

func (s *claimSet) index(claims []*claim) {
	for i, c := range claims {
		if s.byID[c.TargetID] == nil {
			s.byID[c.TargetID] = make(map[string]*claim, len(claims)-i)
		}
		s.byID[c.TargetID][c.RowKey] = c
	}
}

func (s *claimSet) add(claims []*claim) {
	s.all = append(s.all, claims...)
	if s.byID != nil {
		s.index(claims)
	}
}

func (s *claimSet) remove(ids []claimID) {
	if len(s.all) == 0 {
		return
	}
	removed := false
	for _, id := range ids {
		if s.find(id) != nil {
			delete(s.byID[id.target], id.rowKey)
			removed = true
		}
	}
	if removed {
		s.all = slices.DeleteFunc(s.all, func(c *claim) bool { return s.find(c.id()) == nil })
	}
}

func (s *claimSet) countsByHolder() map[int64]int {
	counts := map[int64]int{}
	for _, c := range s.all {
		counts[c.HolderID]++
	}
	return counts
}
