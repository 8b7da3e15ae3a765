// Package parity holds origo to PyTorch's numbers, and has only tests.
//
// Each case is written twice: in cases_test.go, and in interop/parity_cases.py.
// interop/parity.py records 20 training steps of PyTorch's. The test takes the
// same steps, each from PyTorch's weights and batch, and compares the outputs,
// every gradient and every variable's update.
//
// A record is a safetensors file whose tensors have a row for each step:
//
//	given/NAME     a variable before the step; if absent, it is the noise of its name
//	output/NAME    sketches: a tensor's norm, and then its elements, with
//	gradient/NAME  random signs, summed into the rest of the row in turn
//	update/NAME
//
// A sketch is linear and keeps norms on average, so the distance between two
// sketches estimates that between their tensors. With a place for each element
// it is exact. The records in testdata are small, because they start each step
// from noise and have four places. interop/test_parity.py makes exact ones, of a
// real run, and names their folder with -records.
//
// The cases cover recurrences, convolutions, norms, transformers, gpt, resnet20 and each optimizer.
// tf32 and bf16 are too coarse to keep a ReLU's input or a gradient's sign on PyTorch's side of
// zero. There the values that those decide are compared over all 20 steps together, and may be off
// by 0.3 of their norm in tf32 and 0.5 in bf16. A test shows that a wrong sign or a missing term
// still fails those bounds.
package parity
