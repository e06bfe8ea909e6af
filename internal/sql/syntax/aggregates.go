package syntax

import (
	"slices"
	"strings"
)

var aggregates = []string{"COUNT", "COUNT_IF", "SUM", "AVG", "MIN", "MAX"}

// unsupportedAggregates are Snowflake's commonest others, which are refused by name.
var unsupportedAggregates = []string{
	"LISTAGG", "ARRAY_AGG", "OBJECT_AGG", "ANY_VALUE", "MEDIAN", "STDDEV", "VARIANCE", "MIN_BY", "MAX_BY",
	"APPROX_COUNT_DISTINCT", "HASH_AGG",
}

// IsAggregate reports whether a name, in upper case, is that of one of our aggregates.
func IsAggregate(function string) bool { return slices.Contains(aggregates, function) }

// IsUnsupportedAggregate reports whether a name is that of an aggregate that only Snowflake has.
func IsUnsupportedAggregate(function string) bool {
	return slices.Contains(unsupportedAggregates, function)
}

// listInWords joins two or more words as in "A, B and C".
func listInWords(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
