package engine

import (
	"maps"
	"slices"
)

// OperationNames lists the table of public ops, for the tests outside the package.
func OperationNames() []string { return slices.Sorted(maps.Keys(operations)) }
