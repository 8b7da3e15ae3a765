package network

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/origo/origo/engine"
)

// maxBytes has room for thousands of layers.
const maxBytes = 256 << 10

// position is a line of a file.
type position struct {
	file string
	line int
}

func (p position) errorf(format string, args ...any) error {
	return engine.Inputf("%s:%d: %s", p.file, p.line, fmt.Sprintf(format, args...))
}

// node is a TOML value that knows where it was written. It is the same whether
// a table has a header, braces or dotted keys.
type node struct {
	position
	key      string
	kind     unstable.Kind
	text     string  // of a string, a number or a boolean
	children []*node // of a table or an array
}

// child finds a table's entry, or gives nil.
func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *node) add(key string, at position) *node {
	n.children = append(n.children, &node{position: at, key: key, kind: unstable.Table})
	return n.children[len(n.children)-1]
}

// String is the value as an error shows it.
func (n *node) String() string {
	switch n.kind {
	case unstable.Table:
		return "a table"
	case unstable.Array:
		return "a list"
	case unstable.String:
		return fmt.Sprintf("%q", n.text)
	default:
		return n.text
	}
}

// document builds nodes from a file's expressions.
type document struct {
	unstable.Parser
	file string
}

func parseDocument(file string, text []byte) (*node, error) {
	root := &node{position: position{file, 1}, kind: unstable.Table}
	if len(text) > maxBytes {
		return nil, root.errorf("the file has %d bytes, and a network's may have %d", len(text), maxBytes)
	}
	// The decoder knows all of TOML's rules, but only the parser gives the lines of what obeys them.
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		at := root.position
		if decoding, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.line, _ = decoding.Position()
		}
		return nil, at.errorf("not TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	d := &document{file: file}
	d.Reset(text)
	for current := root; d.NextExpression(); {
		expression := d.Expression()
		switch expression.Kind {
		case unstable.KeyValue:
			d.assign(current, expression)
		case unstable.Table:
			current, _ = d.descend(root, expression)
		case unstable.ArrayTable:
			list, at := d.descend(root, expression)
			list.kind = unstable.Array
			current = list.add("", at)
		}
	}
	return root, nil
}

func (d *document) positionOf(n *unstable.Node) position {
	return position{d.file, 1 + bytes.Count(d.Data()[:n.Raw.Offset], []byte("\n"))}
}

// descend follows an expression's dotted key from a table, and makes the entries that are missing.
func (d *document) descend(n *node, expression *unstable.Node) (_ *node, at position) {
	for keys := expression.Key(); keys.Next(); {
		if n.kind == unstable.Array {
			n = n.children[len(n.children)-1]
		}
		key := string(keys.Node().Data)
		at = d.positionOf(keys.Node())
		if n.child(key) == nil {
			n.add(key, at)
		}
		n = n.child(key)
	}
	return n, at
}

func (d *document) assign(table *node, keyValue *unstable.Node) {
	entry, _ := d.descend(table, keyValue)
	d.fill(entry, keyValue.Value())
}

func (d *document) fill(n *node, value *unstable.Node) {
	if value.Kind != unstable.InlineTable {
		n.kind = value.Kind
		n.text = string(value.Data)
	}
	for parts := value.Children(); parts.Next(); {
		part := parts.Node()
		switch part.Kind {
		case unstable.KeyValue:
			d.assign(n, part)
		case unstable.Array:
			// The parser gives a list no position.
			d.fill(n.add("", n.position), part)
		default:
			d.fill(n.add("", d.positionOf(part)), part)
		}
	}
}
