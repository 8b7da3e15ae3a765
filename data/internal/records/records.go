// Package records makes sets with named fields from a program's own data.
package records
