package verdict

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// trial shares so many visitors a day out by the weights, and looks every day. It returns the first winner, and on which day.
func trial(random *rand.Rand, weights []int, rates []float64, visitorsPerDay, days int) (winner, day int) {
	sides := make([]Side, len(weights))
	var lots []int
	for place, weight := range weights {
		sides[place].Weight, lots = weight, append(lots, slices.Repeat([]int{place}, weight)...)
	}
	for day := range days {
		for range visitorsPerDay {
			if place := lots[random.IntN(len(lots))]; random.Float64() < rates[place] {
				sides[place].Converted++
			}
		}
		if winner, exists := Winner(sides); exists {
			return winner, day + 1
		}
	}
	return -1, days
}

const trials = 1000

func TestEqualVariantsRarelyGetAWinnerHoweverOftenOneLooks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		weights  []int
		rate     float64
		visitors int
	}{
		{[]int{1, 1}, 0.05, 400}, {[]int{1, 1}, 0.05, 20}, {[]int{1, 1}, 0.6, 100}, {[]int{19, 1}, 0.05, 400},
		{[]int{1, 1, 1, 1, 1}, 0.05, 500},
	} {
		winners := 0
		for range trials {
			if winner, _ := trial(random, c.weights, slices.Repeat([]float64{c.rate}, len(c.weights)), c.visitors, 60); winner >= 0 {
				winners++
			}
		}
		if t.Logf("%+v: %d winners in %d", c, winners, trials); winners > trials/20 {
			t.Error("that is over 5%")
		}
	}
}

func TestABetterVariantIsFoundInTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const visitorsPerDay = 2 * 5000 / 60
	wins := map[int]int{}
	var days []int
	for range trials {
		winner, day := trial(random, []int{1, 1}, []float64{0.05, 0.075}, visitorsPerDay, 60)
		wins[winner]++
		days = append(days, day)
	}
	slices.Sort(days)
	t.Logf("the right winner %d times in %d, half of them by %d visitors each", wins[1], trials, days[trials/2]*visitorsPerDay/2)
	if wins[1] < trials*9/10 || wins[0] > 0 {
		t.Errorf("the wrong one won %d times", wins[0])
	}
}

func TestAWinnerMustBeatEveryOtherVariant(t *testing.T) {
	if _, exists := Winner([]Side{{1, 0}, {1, 300}, {1, 290}}); exists {
		t.Error("it has won although the third is as good")
	}
	if winner, exists := Winner([]Side{{9, 900}, {1, 300}, {1, 100}}); winner != 1 || !exists {
		t.Errorf("the winner is %d (%v), and not the one with the best rate", winner, exists)
	}
}
