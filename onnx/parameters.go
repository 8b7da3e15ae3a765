package onnx

// Parameters counts the numbers that training would change.
func (m *Model) Parameters() (count int) {
	for _, weight := range m.weights {
		if weight.isTrainable {
			count += sizeOf(weight.shape)
		}
	}
	return count
}
