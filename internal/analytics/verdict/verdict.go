// Package verdict says when a variant of an A/B test has won. It stays sound however often it is asked.
//
// Visitors are shared out at random, by the weights. If two variants are equally good, each visitor who converts is therefore
// the first's with a known chance, like the toss of a coin, whatever the rates are and however late people convert.
// The evidence is how much better a biased coin explains the tosses so far. For a fair one, that is a martingale with a mean of 1,
// so it ever reaches 20 in at most 1 test in 20 (Ville's inequality).
package verdict

import "math"

const (
	// odds is 1 over the share of tests of equal variants that may ever name a winner.
	odds = 20
	// priorTosses says which biases are expected. With this many, differences of about a third are found soonest.
	priorTosses = 40
)

// Side is one variant.
type Side struct {
	Weight int
	// Converted counts each visitor once.
	Converted int64
}

// Winner returns the place of the variant that has beaten every other, if one has.
func Winner(sides []Side) (place int, exists bool) {
	for i, side := range sides {
		if side.leads(sides[place]) {
			place = i
		}
	}
	// A false winner needs one of this many pairs to mislead: the first of the best variants with each of the others.
	needed := math.Log(odds * float64(len(sides)-1))
	for i, other := range sides {
		if isBeaten := sides[place].leads(other) && logEvidence(sides[place], other) >= needed; i != place && !isBeaten {
			return 0, false
		}
	}
	return place, len(sides) > 1
}

func (s Side) leads(other Side) bool {
	return s.Converted*int64(other.Weight) > other.Converted*int64(s.Weight)
}

// logEvidence averages over all biases with a beta distribution around the fair one.
func logEvidence(one, other Side) float64 {
	fair := float64(one.Weight) / float64(one.Weight+other.Weight)
	heads, tails := float64(one.Converted), float64(other.Converted)
	a, b := priorTosses*fair, priorTosses*(1-fair)
	return logBeta(a+heads, b+tails) - logBeta(a, b) - heads*math.Log(fair) - tails*math.Log(1-fair)
}

func logBeta(a, b float64) float64 {
	logGamma := func(x float64) float64 { value, _ := math.Lgamma(x); return value }
	return logGamma(a) + logGamma(b) - logGamma(a+b)
}
