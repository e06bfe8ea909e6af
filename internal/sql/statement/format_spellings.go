package statement

import (
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/sql/syntax"
)

// The words for the values of DATE_ORDER and NUMBERS. No word is the default.
var (
	dateOrders      = map[string]format.DateOrder{"": "", "DAY_FIRST": format.DayFirst, "MONTH_FIRST": format.MonthFirst, "EITHER": format.EitherOrder}
	numberSpellings = map[string]format.Numbers{"": "", "DECIMAL_POINT": format.DecimalPoint, "DECIMAL_COMMA": format.DecimalComma, "EITHER": format.EitherMark}
)

func (f *fileFormat) dateOrder() format.DateOrder {
	return dateOrders[f.choice("DATE_ORDER", slices.Sorted(maps.Keys(dateOrders))...)]
}

func (f *fileFormat) numbers() format.Numbers {
	return numberSpellings[f.choice("NUMBERS", slices.Sorted(maps.Keys(numberSpellings))...)]
}

// byColumn reads a list such as ('price=DECIMAL_COMMA').
func byColumn[T ~string](f *fileFormat, name string, words map[string]T) map[string]T {
	items := f.texts(name)
	if len(items) == 0 {
		return nil
	}
	values := map[string]T{}
	for _, item := range items {
		equals := strings.LastIndexByte(item, '=')
		value, isKnown := words[strings.ToUpper(strings.TrimSpace(item[equals+1:]))]
		if equals <= 0 || !isKnown {
			f.refuse(f.take(name), "a list of 'column=value', with the values "+strings.Join(slices.Sorted(maps.Keys(words))[1:], ", "))
			return nil
		}
		values[strings.TrimSpace(item[:equals])] = value
	}
	return values
}

// writeByColumn is the reverse of byColumn.
func writeByColumn[T ~string](w *formatWriter, name string, values, words map[string]T) {
	var items []string
	for _, column := range slices.Sorted(maps.Keys(values)) {
		for word, value := range words {
			if value == values[column] {
				items = append(items, syntax.QuoteString(column+"="+word))
			}
		}
	}
	if len(items) > 0 {
		w.option(name, "("+strings.Join(items, ", ")+")")
	}
}
