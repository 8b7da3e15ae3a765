package ngram

import (
	"math"
	"math/rand/v2"
)

const (
	// cost is the C of the support vector machines. On vectors of about unit length, one value serves widely.
	cost = 0.35
	// tolerance is the largest error in a margin that ends a fit before maxPasses.
	tolerance = 0.1
	maxPasses = 12
	// Most lines lie far beyond the margin, and are visited in only one pass of so many.
	recheckEvery = 4
)

// A problem is labelled lines, as vectors of terms.
type problem struct {
	*lexicon
	vectors [][]entry
	labels  []int32
	counts  []float32 // of each feature, in all lines
}

func (c Classifier) newProblem(items []Item) *problem {
	p := &problem{lexicon: c.newLexicon(items)}
	for _, item := range items {
		p.vectors = append(p.vectors, p.vector(item.Symbols))
		p.labels = append(p.labels, item.Class)
	}
	p.counts = p.countFeatures(func(int32) bool { return true })
	return p
}

// countFeatures counts the occurrences of each feature in the lines of some classes.
// A term counts once in a line.
func (p *problem) countFeatures(includes func(label int32) bool) []float32 {
	ofTerms := make([]float32, len(p.features))
	for i, vector := range p.vectors {
		if !includes(p.labels[i]) {
			continue
		}
		for _, term := range vector {
			ofTerms[term.index]++
		}
	}
	counts := make([]float32, p.featureCount)
	for term, count := range ofTerms {
		if count == 0 {
			continue
		}
		for _, f := range p.features[term] {
			counts[f.index] += count
		}
	}
	return counts
}

// squaredScales are 1 plus the square of each feature's naive Bayes log-count ratio, for one
// class against the rest. A feature that tells them apart by itself is thus penalised less.
func (p *problem) squaredScales(class int32) []float32 {
	counts := p.countFeatures(func(label int32) bool { return label == class })
	inside, all := 1.0, 2.0
	for i, count := range counts {
		inside += float64(count)
		all += float64(p.counts[i])
	}
	// Each side's counts are smoothed in proportion to its size. With 1 added to
	// both, any rare feature would speak for a small class.
	share := inside / all
	scales := make([]float32, len(counts))
	for i, count := range counts {
		ratio := math.Log((2 + float64(count)/share) / (2 + float64(p.counts[i]-count)/(1-share)))
		scales[i] = float32(1 + ratio*ratio)
	}
	return scales
}

// A machine is a linear support vector machine in training, for one class against the rest.
type machine struct {
	*problem
	class int32
	bias  float32
	// These have an element for each feature. The scratch is zeros between calls.
	weights, squaredScales, scratch []float32
	// These have one for each line. A curvature is 0 until it is needed.
	duals, curvatures []float32
}

// separate fits one class against the rest under the squared hinge loss, by
// coordinate descent on the dual. It gives a weight for each term.
func (p *problem) separate(class int32) (weights []float32, bias float32) {
	m := &machine{
		problem: p, class: class, squaredScales: p.squaredScales(class),
		weights: make([]float32, p.featureCount), scratch: make([]float32, p.featureCount),
		duals: make([]float32, len(p.vectors)), curvatures: make([]float32, len(p.vectors)),
	}
	random := rand.New(rand.NewPCG(uint64(class), 0))
	for pass := range maxPasses {
		visitsAll := pass%recheckEvery == 0
		var worst float32
		for _, line := range random.Perm(len(p.vectors)) {
			if visitsAll || m.duals[line] > 0 {
				worst = max(worst, m.descend(line))
			}
		}
		if visitsAll && worst < tolerance {
			break
		}
	}
	weights = make([]float32, len(p.features))
	for term := range weights {
		weights[term] = m.termWeight(int32(term))
	}
	return weights, m.bias
}

// descend minimises over one line's dual variable, and returns how far off its margin was.
func (m *machine) descend(line int) float32 {
	const ridge = 0.5 / cost
	sign := float32(-1)
	if m.labels[line] == m.class {
		sign = 1
	}
	slope := sign*m.score(m.vectors[line]) - 1 + ridge*m.duals[line]
	if m.duals[line] == 0 && slope >= 0 {
		return 0
	}
	if m.curvatures[line] == 0 {
		m.curvatures[line] = m.square(m.vectors[line]) + ridge
	}
	step := max(-m.duals[line], -slope/m.curvatures[line])
	m.duals[line] += step
	m.add(m.vectors[line], sign*step)
	return max(slope, -slope)
}

func (m *machine) termWeight(term int32) (sum float32) {
	for _, f := range m.features[term] {
		sum += f.value * m.weights[f.index]
	}
	return sum
}

func (m *machine) score(vector []entry) float32 {
	sum := m.bias
	for _, term := range vector {
		sum += term.value * m.termWeight(term.index)
	}
	return sum
}

// add moves the weights along a line's scaled features.
func (m *machine) add(vector []entry, step float32) {
	m.bias += step
	for _, term := range vector {
		scale := step * term.value
		for _, f := range m.features[term.index] {
			m.weights[f.index] += scale * f.value * m.squaredScales[f.index]
		}
	}
}

// square is the squared norm of a line's scaled features, some of which its terms share.
func (m *machine) square(vector []entry) float32 {
	for _, term := range vector {
		for _, f := range m.features[term.index] {
			m.scratch[f.index] += term.value * f.value
		}
	}
	sum := float32(1) // for the bias
	for _, term := range vector {
		for _, f := range m.features[term.index] {
			sum += m.scratch[f.index] * m.scratch[f.index] * m.squaredScales[f.index]
			m.scratch[f.index] = 0
		}
	}
	return sum
}
