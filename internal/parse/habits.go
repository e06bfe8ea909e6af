package parse

// Habits are what some files show of the program that wrote them. A file may leave
// open what another file of its load shows, and the two must not be read differently.
type Habits struct {
	DecimalCommas bool // some column has numbers such as 1,5
	Backslashes   bool // a database's dump, with escapes
	XMLLists      bool // the root holds records
	XMLDocuments  bool // the root is the record
}

// Add includes the habits of other files.
func (h *Habits) Add(other Habits) {
	h.DecimalCommas = h.DecimalCommas || other.DecimalCommas
	h.Backslashes = h.Backslashes || other.Backslashes
	h.XMLLists = h.XMLLists || other.XMLLists
	h.XMLDocuments = h.XMLDocuments || other.XMLDocuments
}

// LoadHabits returns those of all the files that the source is loaded with.
func (s *Source) LoadHabits() (Habits, error) {
	if s.Habits == nil {
		return Habits{}, nil
	}
	return s.Habits()
}
