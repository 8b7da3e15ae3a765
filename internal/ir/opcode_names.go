package ir

var opcodeNames = [OpcodeCount]string{
	Head: "head", Load: "load", Const: "const", Index: "index", Uniform: "random",
	Sqrt: "sqrt", Exp: "exp", Log: "log", Sigmoid: "sigmoid", Tanh: "tanh", Floor: "floor", Abs: "abs", Sin: "sin", Cos: "cos", Erf: "erf",
	Add: "add", Sub: "sub", Mul: "mul", Div: "div", Pow: "pow", Max: "max", Min: "min",
	Less: "less", Equal: "equal", Gate: "gate", Select: "select",
	ToInt: "int", IntToFloat: "float", AddInt: "add", SubInt: "sub", MulInt: "mul", DivInt: "div", ModInt: "mod", LessInt: "less", EqualInt: "equal",
}

// Name is the opcode's name for people. An integer opcode shares that of its float twin.
func (o Opcode) Name() string { return opcodeNames[o] }
