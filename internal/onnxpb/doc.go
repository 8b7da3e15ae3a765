// Package onnxpb holds the types of an ONNX file. They are generated from onnx.proto of
// ONNX 1.22, which is by the ONNX Project Contributors, under the Apache License 2.0.
package onnxpb

//go:generate ./generate
