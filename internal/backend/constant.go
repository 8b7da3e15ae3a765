package backend

import "github.com/origo/origo/internal/ir"

// A Constant describes an array that depends on weights alone, and so is the same from one
// launch to the next until a weight is written. Only a back end whose [Info] has
// KeepsConstants is given any. It may keep the array, or its own layout of it, for all programs.
type Constant struct {
	// Key is equal for constants that are computed alike from the same weights.
	Key     string
	Weights []Memory
	// Whole is the array's type. A Buffer may be only a part of it, from its Offset on.
	Whole ir.Type
	// Compute fills dst, on the back end that the constant was given to. It is nil for a
	// weight itself. Where it is set, the constant's Buffer has no Memory.
	Compute func(dst Buffer) error
}
