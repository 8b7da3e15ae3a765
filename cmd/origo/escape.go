package main

import (
	"fmt"
	"strings"
	"unicode"
)

// isCommand reports whether a terminal would obey a character, or reorder the line by it.
func isCommand(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escaped spells such characters as Go and JSON do, but for those to keep, and
// replaces bytes that are not UTF-8. Names in files may hold any of them.
func escaped(text, keep string) string {
	var safe strings.Builder
	for _, r := range text {
		if isCommand(r) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
