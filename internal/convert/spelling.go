package convert

import (
	"fmt"
	"maps"
	"slices"

	"github.com/penstock/penstock/internal/types"
)

// spelledFor gives the options the DateOrder and Numbers of the column with that name.
func (o Options) spelledFor(name string) Options {
	if len(o.ColumnDateOrder)+len(o.ColumnNumbers) == 0 {
		return o
	}
	if order, ok := o.ColumnDateOrder[types.Fold(name)]; ok {
		o.DateOrder = order
	}
	if numbers, ok := o.ColumnNumbers[types.Fold(name)]; ok {
		o.Numbers = numbers
	}
	o.ColumnDateOrder, o.ColumnNumbers = nil, nil
	return o
}

func (o Options) checkSpellings() error {
	for _, order := range append(slices.Collect(maps.Values(o.ColumnDateOrder)), o.DateOrder) {
		if !slices.Contains([]string{"", DayFirst, MonthFirst, EitherOrder}, order) {
			return fmt.Errorf("DateOrder %s: it must be %s, %s or %s", types.Quote(order), DayFirst, MonthFirst, EitherOrder)
		}
	}
	for _, numbers := range append(slices.Collect(maps.Values(o.ColumnNumbers)), o.Numbers) {
		if !slices.Contains([]string{"", DecimalPoint, DecimalComma, EitherMark}, numbers) {
			return fmt.Errorf("the option Numbers is %s: it must be %s, %s or %s", types.Quote(numbers), DecimalPoint, DecimalComma, EitherMark)
		}
	}
	return nil
}
