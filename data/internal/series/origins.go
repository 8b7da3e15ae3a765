package series

import "github.com/origo/origo/data/internal/codec"

// A chronicle is what items keep of their series: its name and its times, without its cells.
type chronicle struct {
	name     string
	timeline codec.Timeline
	moments  []moment
}

// An origin places an item in its series.
type origin struct {
	*chronicle
	step int // of its first target
}

// origins are the [codec.Annotations] of a set.
type origins []origin

func (o origins) Subset(rows []int32) codec.Annotations {
	subset := make(origins, len(rows))
	for i, row := range rows {
		subset[i] = o[row]
	}
	return subset
}

// originsOf returns nil for a set that a program has made, or has given other items.
func originsOf(set *codec.Set) origins {
	if o, ok := set.Annotations.(origins); ok && len(o) == set.Len() {
		return o
	}
	return nil
}

// Name is that of an item's series, or "" if the file has only one.
func Name(set *codec.Set, item int) string {
	if o := originsOf(set); o != nil {
		return o[item].name
	}
	return ""
}

// Times gives the time of each of an item's targets, or nil if they are not known.
func Times(set *codec.Set, item int) (times []string) {
	all := originsOf(set)
	if all == nil || len(all[item].timeline.Columns) == 0 {
		return nil
	}
	o := all[item]
	c := calendar(o.timeline.Calendar)
	m := o.moments[o.step-1]
	for step := o.step; step < o.step+set.TargetLength; step++ {
		switch {
		case step < len(o.moments):
			m = o.moments[step]
		case c.isZero():
			return nil
		default:
			m = c.next(m, isNumbers(o.timeline))
		}
		times = append(times, format(o.timeline, m))
	}
	return times
}
