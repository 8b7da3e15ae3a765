package sass

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// tour returns the blocks of the shortest closed walk in a loop that passes all the stops.
//
// That is a travelling salesman's problem, solved by branch and bound. Stops mostly
// follow one another, and then the first order tried meets the bound.
func (r region) tour(stops region) (region, error) {
	s := search{routes: map[*block]map[*block]route{}, cheapest: map[*block]int{}, shortest: math.MaxInt}
	for _, stop := range stops {
		s.routes[stop] = r.routes(stop)
	}
	bound := 0
	for _, to := range stops {
		s.cheapest[to] = math.MaxInt
		for _, from := range stops {
			s.cheapest[to] = min(s.cheapest[to], s.routes[from][to].length)
		}
		bound += s.cheapest[to]
	}
	s.visit(region{stops[0]}, stops[1:], bound)
	if s.steps > maxSteps {
		return nil, fmt.Errorf("the loop at %#x has too many branches to find a turn through %d of them", r[0].code[0].address, len(stops))
	}
	var walk region
	for i, from := range s.best {
		to := s.best[(i+1)%len(s.best)]
		walk = append(walk, to)
		for b := s.routes[from][to].previous; b != from; b = s.routes[from][b].previous {
			walk = append(walk, b)
		}
	}
	return walk, nil
}

const maxSteps = 200_000

// A search looks for the best order of a tour's stops.
type search struct {
	routes   map[*block]map[*block]route // from each stop
	cheapest map[*block]int              // the shortest way into each stop from any stop
	best     region
	shortest int
	steps    int
}

// visit tries the orders that begin with the given one, none of which is shorter than bound.
func (s *search) visit(order, left region, bound int) {
	s.steps++
	if bound >= s.shortest || s.steps > maxSteps {
		return
	}
	routes := s.routes[order[len(order)-1]]
	excess := func(to *block) int { return routes[to].length - s.cheapest[to] }
	if len(left) == 0 {
		length := bound + excess(order[0])
		if length < s.shortest {
			s.best = slices.Clone(order)
			s.shortest = length
		}
		return
	}
	byExcess := func(a, b *block) int { return cmp.Compare(excess(a), excess(b)) }
	for _, next := range slices.SortedStableFunc(slices.Values(left), byExcess) {
		others := left.filter(func(b *block) bool { return b != next })
		s.visit(append(order, next), others, bound+excess(next))
	}
}
