package backend

import "time"

// Timer is an Executable that can time its steps.
type Timer interface {
	// LaunchTimed does what Launch does, waits for it, and adds each step's time to its element of times.
	LaunchTimed(times []time.Duration) error
}

// Plan is an Executable, with what a profile needs to know of it.
type Plan struct {
	Executable
	Steps []Step
	// Variables names the memory of the model's variables.
	Variables map[Memory]string
}
