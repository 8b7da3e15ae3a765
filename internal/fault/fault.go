// Package fault marks the errors that the user's input caused, so that the
// command can tell them from its own failures.
package fault

import (
	"errors"
	"fmt"
)

// ErrInput matches each of them, under errors.Is.
var ErrInput = errors.New("bad input")

type inputError struct {
	error
	// format and args made the message, and let [Message] make it again.
	format string
	args   []any
}

func (e *inputError) Unwrap() error { return e.error }

func (*inputError) Is(target error) bool { return target == ErrInput }

// Inputf is fmt.Errorf for an error in the user's flags, files or data.
func Inputf(format string, args ...any) error {
	return &inputError{fmt.Errorf(format, args...), format, args}
}

// IsInput reports whether err wraps an error made by Inputf.
func IsInput(err error) bool { return errors.Is(err, ErrInput) }
