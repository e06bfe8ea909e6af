package types

import (
	"cmp"
	"fmt"
	"slices"
)

// Orders are the ways in which the versions of a service list a table's columns, each as
// indexes of the columns. Values that come by position, with no list of columns, go by the
// order that has as many columns as there are values.
type Orders [][]int

// IsUnknownToSome reports whether an additive declaration has left the column out.
func (c Column) IsUnknownToSome() bool { return slices.Contains(c.Places, 0) }

// DeclaredOrders returns the order of each additive declaration that is on record.
func DeclaredOrders(columns []Column) Orders {
	var orders Orders
	for i, c := range columns {
		for declaration, place := range c.Places {
			if declaration == len(orders) {
				orders = append(orders, nil)
			}
			if place > 0 {
				orders[declaration] = append(orders[declaration], i)
			}
		}
	}
	for declaration, order := range orders {
		slices.SortFunc(order, func(a, b int) int {
			return cmp.Compare(columns[a].Places[declaration], columns[b].Places[declaration])
		})
	}
	return orders
}

// OrdersOf returns the declared orders and that of the columns themselves, or nil if none was declared.
func OrdersOf(columns []Column) Orders {
	orders := DeclaredOrders(columns)
	if orders == nil {
		return nil
	}
	own := make([]int, len(columns))
	for i := range own {
		own[i] = i
	}
	return append(orders, own)
}

// ForWidth returns the order that has that many columns, or nil if none has. It refuses to choose between two.
func (o Orders) ForWidth(width int) (chosen []int, err *Error) {
	for _, order := range o {
		if len(order) != width {
			continue
		}
		if chosen != nil && !slices.Equal(chosen, order) {
			return nil, OrderError(fmt.Sprintf("%d values", width))
		}
		chosen = order
	}
	return chosen, nil
}

// ByPosition returns those of the candidates, which are indexes of columns, that so many values
// fill. Unless a declaration has that many of them, it returns all the candidates.
func ByPosition(columns []Column, candidates []int, values int) ([]int, error) {
	picked := make([]Column, len(candidates))
	for i, index := range candidates {
		picked[i] = columns[index]
	}
	order, err := OrdersOf(picked).ForWidth(values)
	if err != nil {
		return nil, err
	}
	if order == nil {
		return candidates, nil
	}
	filled := make([]int, len(order))
	for place, i := range order {
		filled[place] = candidates[i]
	}
	return filled, nil
}

// OnlyDifferInLength reports whether every order starts as the columns do.
func (o Orders) OnlyDifferInLength() bool {
	for _, order := range o {
		for place, index := range order {
			if place != index {
				return false
			}
		}
	}
	return true
}

// OrderError refuses values whose positions do not settle their columns.
func OrderError(values string) *Error {
	return Errorf(CodeColumnCount, "the table's additive declarations list its columns in different orders, "+
		"so %s cannot be matched by position; list the columns, or match by name", values)
}
