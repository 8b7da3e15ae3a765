package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/origo/origo/internal/fault"
)

var wordStart = regexp.MustCompile(`(.)([A-Z])`)

// flagOfOption spells a field of engine.Options as the command takes it.
func flagOfOption(option fault.Option) string {
	switch option {
	case "Dir":
		return "--out"
	case "Pretrained.Path":
		return "--init"
	}
	return flagOf(strings.TrimPrefix(string(option), "Pretrained."), "")
}

// flagOf spells a field of data.Options, and any value, as the command takes it.
func flagOf(field, value string) string {
	name := strings.ToLower(wordStart.ReplaceAllString(field, "$1-$2"))
	switch field {
	case "HoldOut":
		return "--test"
	case "Window", "Horizon", "Vocabulary", "ImageSize":
		return strings.TrimSuffix("--set "+name+"="+value, "=")
	case "Kinds":
		name = "as"
	case "Columns":
		name = "column"
	case "Header":
		value = strings.Replace(value, "-1", "none", 1)
	}
	if strings.ContainsAny(value, " \t'\"$&;|<>()*?") {
		value = strconv.Quote(value)
	}
	return strings.TrimSpace("--" + name + " " + value)
}
