// Package onnx imports ONNX models. It turns a model's graph into the engine's ops, at the
// shapes of its inputs, so the model runs on any device and has gradients.
//
// [Load] gives a net that predicts. [Open] and [Model.Apply] put a model inside a graph of your
// own, as for fine-tuning. Whatever cannot be imported exactly is refused as bad input.
//
// # Building a graph
//
// Shapes are concrete while a graph is built. So arithmetic on them is done on the host, If takes
// one branch, and Loop and Scan are unrolled. An input whose values decide a shape or a branch gets
// a program for each value. The ops whose shapes depend on the data run on the host after the
// device, as does all that follows them.
//
// An RNN, a GRU without linear_before_reset, and a recurrence with sequence_lens, peepholes, clip
// or other activations are unrolled step by step, which is slower.
//
// # Forms that are refused
//
// These are refused when a graph is built, which for a net is at its first call:
//
//   - ConvTranspose and GridSample of volumes, cubic GridSample, MaxPool's indices, and LRN of an
//     even size.
//   - Convolutions, poolings and matmuls of integers. Outside the arithmetic of shapes, Pow of
//     integers and Mod of floats.
//   - Scatters that reduce by anything but add, Einsum of a diagonal, and Dropout that draws while
//     predicting.
//   - Recurrences with input_forget, or with an activation other than Sigmoid, Tanh and Relu.
//   - Forms on which runtimes disagree: Resize with align_corners and scales that give no whole
//     size, or that crops by scales; ConvTranspose with auto_pad and a stride beyond its kernel;
//     and a Loop that has no condition, and whose body stops it.
//
// A net also refuses a call in which an index is out of range, an integer is divided by zero or
// does not fit int32, or TopK or ArgMax meets an integer of 2^24 or more.
//
// # Limits
//
// A file may have 2 GiB and 32,768 arrays of weights. An array has fewer than 2^31 elements, and on
// the device at most 6 axes. An input that decides a shape has at most 1,024 elements. With its
// loops unrolled, a graph may have 250,000 of the engine's ops.
//
// # Adding an op
//
// Add a row to the table operators, in the file of the op's family, and its name to docs/import.md.
package onnx
