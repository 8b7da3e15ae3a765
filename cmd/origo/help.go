package main

// This file has the longer part of each command's --help. An indented line is printed as it is.

const resultHelp = `--json prints one object, with model, device, parameters, steps (of all phases), seconds and metrics. If there is a baseline, baseline says what it is, and verdict says where the model does not beat it.`

func (*trainCommand) Help() string {
	return resultHelp + ` With --folds, metrics has the means, spread the standard deviations, and folds each fold's metrics.`
}

func (*evalCommand) Help() string { return resultHelp }

func (*predictCommand) Help() string {
	return `The CSV starts with the columns input and prediction. An item that shares its file with others is named FILE#INDEX, from 0. A name that a spreadsheet would run as a formula gets an apostrophe before it.

With --json, each row is an object with input, prediction and, where they apply:

	probabilities                     a classifier's, by class
	step, time, lower, upper, series  a forecast's
	rating                            a recommendation's
	outputs                           all of several outputs, by name

With --output, or if no output is the main one, prediction has the values by name. Those are nested lists, with null for a number that is not finite.`
}

func (*serveCommand) Help() string {
	return `The routes are POST /predict, POST /generate, GET /info and GET /healthz. A request beyond one of these limits gets the status shown:

	413  a body or an answer over --max-body
	413  over 1,024 rows, lines, items, series or users
	413  an image of over 25 million pixels, or a row of over 1 MiB
	413  a CSV file of over 16 MiB unpacked, or over 524,288 rows
	413  to generate: over 64 KiB, 16,384 symbols or 64 pictures
	413  an ONNX model's intermediate values over --max-program
	503  a full --queue, or 8 times --max-body of bodies or answers in memory
	503  --timeout has passed
	408  the body has not come by then, or stalls for 10 seconds

A connection beyond --queue and 2,048 more is closed at once. If generated text fails once it has begun, the connection is broken, so that no client takes a part for the whole.`
}

func (*inspectCommand) Help() string {
	return `A size that may vary is shown as ?, or as -1 in JSON. An ONNX file that origo cannot import is still described, with the reason.

--json prints model, parameters, inputs, outputs and layers, and also:

	for a saved model  task, data, steps, settings, columns, target,
	                   classes, functions, hidden
	for a run folder   state, last_epoch, results
	for an ONNX file   opset, producer, constants, refusal`
}

func (*doctorCommand) Help() string {
	return `--json prints name, description, precision, passed and failures for each device, with fallback and warnings if there are any.`
}

func (*modelsCommand) Help() string {
	return `--json prints name, summary, data and settings for each model. A setting may be at most 1,024 if it counts layers, 16,384 if it counts unrolled steps, and 1,048,576 otherwise.`
}
