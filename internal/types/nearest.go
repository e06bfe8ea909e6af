package types

// Nearest returns the known name that a name is likeliest to be a misspelling
// of, or "" if none is close. Its cost is bounded, since each rejected row may ask.
func Nearest(name string, known []string) string {
	const longest, mostCompared = 64, 512
	name = Fold(name[:min(len(name), longest)])
	best, least := "", min(len(name)/3+2, 6)
	for _, candidate := range known[:min(len(known), mostCompared)] {
		if max(len(name)-len(candidate), len(candidate)-len(name)) >= least {
			continue
		}
		if d := distance(name, Fold(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the edits from a to b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
