package onnx

import (
	"runtime"

	"github.com/origo/origo/internal/fault"
)

// A refusal unwinds to [attempt]. Almost every line of an op can meet a shape or
// an attribute that it must refuse, so returning errors would bury the ops.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fault.Inputf(format, args...)}) }

// attempt runs work, and returns what it refused. A model that gets past every
// check and then breaks an op is refused too, so that no file can stop a server.
func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = cause.error
		case runtime.Error:
			err = fault.Inputf("the model is malformed: %w", cause)
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}
