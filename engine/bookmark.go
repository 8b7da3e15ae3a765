package engine

import (
	"cmp"
	"maps"
)

// A bookmark is what it takes to hide some programs from training: the store's list of variables, and its random clock.
type bookmark struct {
	store     *Store
	variables map[string]*variable
	ticks     [1]int32
	err       error
}

func (s *Store) bookmark() *bookmark {
	b := &bookmark{store: s, variables: maps.Clone(s.variables)}
	if clock := s.variables[clockName]; clock != nil {
		b.err = read(b.ticks[:], clock)
	}
	return b
}

// restore turns the random clock back, and frees the variables that have been created since.
func (b *bookmark) restore() error {
	b.store.drop(func(name string) bool { return b.variables[name] == nil })
	clock := b.variables[clockName]
	if clock == nil || b.err != nil {
		return b.err
	}
	return write(clock, b.ticks[:])
}

// unnoticed runs programs that training must not depend on.
func (s *Store) unnoticed(run func() error) error {
	mark := s.bookmark()
	err := run()
	return cmp.Or(mark.restore(), err)
}
