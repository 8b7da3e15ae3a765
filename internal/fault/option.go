package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Option is a field of engine.Options, such as "Pretrained.Path", as an argument of [Inputf].
type Option string

func (o Option) String() string { return "Options." + string(o) }

// Message is the text of an error with each [Option] spelt in another way, such as by its flag.
// Only the arguments are replaced, so a file's name that looks like an option stays as it is.
func Message(err error, spell func(Option) string) string {
	message := err.Error()
	var input *inputError
	for errors.As(err, &input) {
		args := slices.Clone(input.args)
		for i, arg := range args {
			if option, ok := arg.(Option); ok {
				args[i] = spell(option)
			}
		}
		message = strings.Replace(message, input.Error(), fmt.Errorf(input.format, args...).Error(), 1)
		err = input.error
	}
	return message
}
