package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/readout"
)

// This file reads the JSON of a request. Lists are read an element at a time, since
// a whole one of short elements would take many times its bytes.

// maxRowBytes bounds the JSON of one row.
const maxRowBytes = 1 << 20

// jsonOf is a body without the byte-order mark and the spaces that may come first.
func jsonOf(body []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
}

func isObject(text []byte) bool { return bytes.HasPrefix(text, []byte("{")) }

func isList(text []byte) bool { return bytes.HasPrefix(text, []byte("[")) }

// unmarshal reads one object, and refuses a key that the struct lacks.
func unmarshal[T any](text []byte, request *T) error {
	if !utf8.Valid(text) {
		return fault.Inputf("JSON must be UTF-8, and the body is not")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(request)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fault.Inputf("%q cannot be the JSON %s", mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return fault.Inputf("the body is not the JSON of a request: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if decoder.InputOffset() < int64(len(text)) {
		return fault.Inputf("the body has more after its JSON object: send one object a request")
	}
	return nil
}

// members yields in order the keys and values of a valid object, or the values of a list.
func members(text json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		_, err := decoder.Token()
		for err == nil && decoder.More() {
			var token json.Token
			if isObject(text) {
				token, _ = decoder.Token()
			}
			key, _ := token.(string)
			var value json.RawMessage
			err = decoder.Decode(&value)
			if err == nil && !yield(key, value) {
				return
			}
		}
	}
}

// itemsOf splits the list under a key of a request.
func itemsOf(key string, list json.RawMessage) (items []json.RawMessage, err error) {
	if isList(list) {
		for _, item := range members(list) {
			if len(items) == maxItems {
				return nil, overLimit("there are over %d %s: send them in several requests", maxItems, key)
			}
			items = append(items, item)
		}
	}
	if items == nil {
		return nil, fault.Inputf("%q must be a list, of at least one", key)
	}
	return items, nil
}

// textOf gives the text of a valid value, if that is a string.
func textOf(value json.RawMessage) (text string, ok bool) {
	ok = value[0] == '"' && json.Unmarshal(value, &text) == nil
	return text, ok
}

// cellOf spells a value as the training file would have, so that 1.234 cannot be taken for 1234.
func cellOf(schema data.Schema, value json.RawMessage) (string, error) {
	text, isText := textOf(value)
	switch {
	case isText:
		return text, nil
	case isList(value) || isObject(value):
		return "", fault.Inputf("a cell must be text, a number, true, false or null")
	case string(value) == "null":
		return "", nil
	case schema.Dialect.Decimal == ",":
		return strings.Replace(string(value), ".", ",", 1), nil
	}
	return string(value), nil
}

// rowOf reads an object's cells, and lists its columns in order.
func rowOf(schema data.Schema, object json.RawMessage) (cells map[string]string, columns []string, err error) {
	if len(object) > maxRowBytes {
		return nil, nil, tooLarge("it", maxRowBytes)
	}
	if !isObject(object) {
		return nil, nil, fault.Inputf(`a row must be an object, as in {"column": value}`)
	}
	cells = map[string]string{}
	for column, value := range members(object) {
		if _, isRepeated := cells[column]; isRepeated {
			return nil, nil, fault.Inputf("column %q is given twice", column)
		}
		cells[column], err = cellOf(schema, value)
		if err != nil {
			return nil, nil, fmt.Errorf("column %q: %w", column, err)
		}
		columns = append(columns, column)
	}
	return cells, columns, nil
}

// csvOf turns the value of a key into a file for the readers of series and ratings. It may be
// that file's text, or a list of objects with the same columns, or one of a series' numbers.
func csvOf(schema data.Schema, key string, value json.RawMessage) (csvFile, error) {
	if text, isText := textOf(value); isText {
		return csvFile{content: []byte(text)}, nil
	}
	if !isList(value) {
		return csvFile{}, fault.Inputf("%q must be a list, or the text of a CSV file", key)
	}
	var file bytes.Buffer
	var header []string
	count := 0
	for _, element := range members(value) {
		if count == maxTableRows {
			return csvFile{}, overLimit("there are over %d rows: send only the last of them", maxTableRows)
		}
		if schema.Kind == data.Series && !isObject(element) {
			element = slices.Concat([]byte("{"), readout.Marshal(schema.Target), []byte(":"), element, []byte("}"))
		}
		cells, columns, err := rowOf(schema, element)
		if err != nil {
			return csvFile{}, fmt.Errorf("%s[%d]: %w", key, count, err)
		}
		if count == 0 {
			// The order of an object's keys means nothing, so the readers must not see it.
			header = slices.Sorted(slices.Values(columns))
			writeRecord(&file, header)
		}
		record := make([]string, len(header))
		for i, column := range header {
			record[i] = cells[column]
			delete(cells, column)
		}
		if len(columns) != len(header) || len(cells) > 0 {
			return csvFile{}, fault.Inputf("%s[%d] has the columns %q, and the first has %q", key, count, columns, header)
		}
		writeRecord(&file, record)
		count++
	}
	if count == 0 {
		return csvFile{}, fault.Inputf("%q is empty", key)
	}
	return csvFile{content: file.Bytes(), isRecords: true}, nil
}

// writeRecord quotes every cell, so that a row of one missing value is not a blank line.
func writeRecord(file *bytes.Buffer, cells []string) {
	for i, cell := range cells {
		if i > 0 {
			file.WriteByte(',')
		}
		file.WriteString(`"` + strings.ReplaceAll(cell, `"`, `""`) + `"`)
	}
	file.WriteByte('\n')
}
