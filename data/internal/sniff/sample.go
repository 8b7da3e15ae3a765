package sniff

import (
	"path/filepath"
	"strings"

	"github.com/origo/origo/data/internal/cells"
	"github.com/origo/origo/data/internal/files"
)

// A Sample is the first rows of a file, as one separator splits them.
type Sample struct {
	Separator rune
	Rows      []Row
	Err       error // that ended it early
}

// SampleRows is the length of a sample.
const SampleRows = 100

// TakeSample tries each separator, and keeps the one that splits the most rows
// alike. The comma loses a tie, since 1,5;2,5 is two cells and not three. White
// space comes last, for columns of numbers that none of the others splits.
func TakeSample(f files.File, opts Options) Sample {
	separators := "\t;,|"
	if opts.Separator != "" {
		separators = opts.Separator
	}
	var best Sample
	most := -1
	for _, separator := range separators {
		s := sampleAt(f, separator, opts)
		length, alike := Commonest(s.Rows, Row.Length)
		if length < 2 {
			alike = 0
		}
		if alike > most || most == 0 && separator == ',' {
			best = s
			most = alike
		}
	}
	if opts.Separator != "" || best.Err == nil && !best.mayBeSpaced() {
		return best
	}
	spaced := sampleAt(f, whiteSpace, opts)
	if spaced.isSpacedTable() && (most == 0 || spaced.startsAlike()) {
		return spaced
	}
	return best
}

func sampleAt(f files.File, separator rune, opts Options) Sample {
	s := Sample{Separator: separator}
	for r, err := range ReadRows(f, separator, opts.Header, opts) {
		s.Err = err
		if err != nil || len(s.Rows) == SampleRows {
			break
		}
		s.Rows = append(s.Rows, r.Clone())
	}
	return s
}

// Commonest returns the measure that most rows have, the larger in a tie, and
// how many have it.
func Commonest(rows []Row, measure func(Row) int) (value, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		v := measure(r)
		counts[v]++
		if counts[v] > count || counts[v] == count && v > value {
			value = v
			count = counts[v]
		}
	}
	return value, count
}

// Mostly reports whether more than half of a column's values pass a test.
func Mostly(rows []Row, column int, test func(cell string) bool) bool {
	lead := 0
	for _, r := range rows {
		switch {
		case column >= len(r.Cells) || cells.IsMissing(r.Cells[column]):
		case test(r.Cells[column]):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

// AreRegular reports whether nearly all rows are split alike, into several cells.
func AreRegular(rows []Row) bool {
	length, alike := Commonest(rows, Row.Length)
	return length >= 2 && alike >= 3 && 5*alike >= 4*len(rows)
}

// HasTableName reports whether a file is named .csv or .tsv, before any .gz.
func HasTableName(f files.File) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(f.Name), ".gz"))
	return extension == ".csv" || extension == ".tsv"
}

// IsTable goes by the options, the target among them, then by the name, and then by the rows.
func IsTable(f files.File, target string, opts Options) bool {
	return target != "" || opts.Separator != "" || HasTableName(f) || areTabular(TakeSample(f, opts).Rows)
}

// areTabular tells a table from prose and verse: its rows are regular, and a
// column holds numbers, or three hold single words.
func areTabular(rows []Row) bool {
	if !AreRegular(rows) {
		return false
	}
	length, _ := Commonest(rows, Row.Length)
	ofWords := 0
	for column := range length {
		if Mostly(rows, column, cells.IsNumber) {
			return true
		}
		if Mostly(rows, column, func(cell string) bool { return len(cell) <= 20 && !strings.Contains(cell, " ") }) {
			ofWords++
		}
	}
	return ofWords >= 3
}

// SplitAtTabs splits the lines of a text, from one on. A quote is just a character.
func SplitAtTabs(text string, from int) (rows []Row) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number < from || strings.TrimSpace(line) == "" {
			continue
		}
		record := strings.Split(line, "\t")
		for i, cell := range record {
			record[i] = strings.TrimSpace(cell)
		}
		rows = append(rows, Row{number, record})
	}
	return rows
}

// FirstLines is a sample that is split at tabs alone, since prose is full of commas.
func FirstLines(f files.File, opts Options) []Row {
	rows := SplitAtTabs(f.TextHead(opts.Decoding()), opts.Header)
	return rows[:min(len(rows), SampleRows)]
}
