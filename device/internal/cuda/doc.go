// Package cuda is the back end for NVIDIA GPUs, in builds with the cuda tag. A
// plan becomes kernel launches in package lower, and is captured here as one
// CUDA graph, with a stream for each lane. A step is then one cuGraphLaunch.
//
// After calling a new driver function, run scripts/cuda-stubs, and add the function
// to the simulator in kernels/sim.
package cuda

import "github.com/origo/origo/internal/backend"

// Joiner is a GPU, which can join those of a team's other ranks.
type Joiner interface{ Join(backend.Team) error }
