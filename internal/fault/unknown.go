package fault

import "strconv"

// Unknown is a name that is none of those known. As a %w argument of [Inputf] it prints
// the name in quotes, and lets the command suggest a spelling.
type Unknown struct {
	Kind  NameKind
	Name  string
	Known []string
}

// NameKind is what a name should have named.
type NameKind int

// The kinds of name.
const (
	ModelName NameKind = iota
	SettingName
)

func (u Unknown) Error() string { return strconv.Quote(u.Name) }
