package sniff

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/penstock/penstock/format/internal/csv"
	"github.com/penstock/penstock/internal/convert"
)

// A header may name its columns by numbers: years, sizes, or 0, 1, 2. Those form a
// series, as the values of a row seldom do.

// standsOut reports whether a record has a trait that most of the others lack.
func standsOut(r csv.Record, others []csv.Record, trait func(csv.Record) bool) bool {
	if !trait(r) {
		return false
	}
	alike := 0
	for _, other := range others {
		if trait(other) {
			alike++
		}
	}
	return 2*alike < len(others)
}

// namesYears knows a header such as "country,2024,2025", in either order.
func (l layout) namesYears(r csv.Record) bool {
	years := integers(r)
	if len(years) > 1 && years[0] > years[1] {
		slices.Reverse(years)
	}
	return len(years) > 1 && slices.IsSorted(years) && standsOut(r, l.records[1:], hasYears)
}

// integers returns a record's numbers, or none unless all are whole.
func integers(r csv.Record) (all []int) {
	for _, f := range r.Fields {
		if n, err := strconv.Atoi(string(bytes.TrimSpace(f.Text))); err == nil {
			all = append(all, n)
		} else if sortOf(f.Text) == number {
			return nil
		}
	}
	return all
}

func hasYears(r csv.Record) bool {
	const earliest, latest = 1800, 2200
	all := integers(r)
	return len(all) > 0 && slices.Min(all) >= earliest && slices.Max(all) <= latest
}

// countsFromZero knows the numbered columns of pandas.
func countsFromZero(r csv.Record) bool {
	all := integers(r)
	for i, n := range all {
		if n != i {
			return false
		}
	}
	return len(all) > 0
}

func amountOf(f csv.Field) float64 { return convert.Amount(f.Text, convert.DecimalPoint) }

func numbersOf(r csv.Record) (all []float64) {
	for _, f := range r.Fields {
		if sortOf(f.Text) == number {
			all = append(all, amountOf(f))
		}
	}
	return all
}

// ascends reports whether a record has several numbers, each above the one before.
func ascends(r csv.Record) bool {
	all := numbersOf(r)
	count := len(all)
	return count > 1 && slices.IsSorted(all) && len(slices.Compact(all)) == count
}

// isScale reports whether chance does not explain that a record's numbers ascend: they
// are many, or go in even steps, or are mostly beyond the numbers below them.
func isScale(first csv.Record, below []csv.Record) bool {
	const fewest, many = 3, 6
	all := numbersOf(first)
	if len(all) < fewest {
		return false
	}
	return len(all) >= many || hasEvenSteps(all) || len(below) > 1 && 2*countOutliers(first, below) > len(all)
}

func ascendsEvenly(r csv.Record) bool {
	all := numbersOf(r)
	return len(all) > 2 && ascends(r) && hasEvenSteps(all)
}

// areClose tells the years of a header from amounts such as 1850 and 1900.
func areClose(years []int) bool {
	const longestStep = 10
	return slices.Max(years)-slices.Min(years) <= longestStep*(len(years)-1)
}

func hasEvenSteps(all []float64) bool {
	const roundingError = 1e-9
	step := all[1] - all[0]
	for i := 2; i < len(all); i++ {
		if math.Abs(all[i]-all[i-1]-step) > step*roundingError {
			return false
		}
	}
	return true
}

// countOutliers counts the numbers of a record that are outside the range of their column.
func countOutliers(first csv.Record, below []csv.Record) (outliers int) {
	for i, f := range first.Fields {
		least, most := math.Inf(1), math.Inf(-1)
		for _, r := range below {
			if i < len(r.Fields) {
				least, most = min(least, amountOf(r.Fields[i])), max(most, amountOf(r.Fields[i]))
			}
		}
		if sortOf(f.Text) == number && (amountOf(f) < least || amountOf(f) > most) {
			outliers++
		}
	}
	return outliers
}
