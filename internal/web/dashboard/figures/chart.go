package figures

import (
	"fmt"
	"math"

	"hoplink/internal/contract"
)

// chart is a series, laid out for drawing.
type chart struct {
	// Measure says what it shows, and Top and Middle label its lines.
	Measure, Top, Middle string
	Columns              []column
	First, Centre, Last  string
}

// column has its place and size in per cent of the chart, so that the chart fits any width without scaling its text.
type column struct {
	Label, Value, Outcome          string
	Clicks                         int64
	X, Width, BarX, BarWidth, Y, H string
	// The label has this point of its text over the middle of the column. At the chart's ends that keeps it inside.
	Middle, Anchor string
	// IsLoss means that refunds exceed the sales. The bar is then hollow, and as high as the difference.
	IsLoss bool
}

func percent(fraction float64) string { return fmt.Sprintf("%.3f%%", 100*fraction) }

func newChart(stats contract.Stats, shown measure) chart {
	most := shown.leastTop
	for _, point := range stats.Series {
		most = max(most, shown.of(point), -shown.of(point))
	}
	top := roundUp(most)
	c := chart{Measure: shown.label, Top: shown.spell(top), Middle: shown.spell(top / 2)}

	layout := labelLayout(stats)
	width := 1 / float64(len(stats.Series))
	for i, point := range stats.Series {
		x := float64(i) * width
		value, height := shown.of(point), 0.0
		if value != 0 {
			height = max(math.Abs(float64(value))/float64(top), 0.01)
		}
		c.Columns = append(c.Columns, column{
			Label:    point.Start.Format(layout),
			Value:    shown.spell(value),
			Outcome:  point.Spell(point.Clicks),
			IsLoss:   value < 0,
			Clicks:   point.Clicks,
			X:        percent(x),
			Width:    percent(width),
			BarX:     percent(x + width*0.15),
			BarWidth: percent(width * 0.7),
			Y:        percent(1 - height),
			H:        percent(height),
			Middle:   percent(x + width/2),
			Anchor:   anchor(x + width/2),
		})
	}
	for _, i := range stats.RepeatedHours() {
		c.Columns[i].Label += stats.Series[i].Start.Format(" MST")
	}
	if count := len(c.Columns); count > 0 { // A zone can skip a whole date.
		c.First = c.Columns[0].Label
		c.Centre = c.Columns[count/2].Label
		c.Last = c.Columns[count-1].Label
	}
	return c
}

// labelLayout returns the shortest layout that tells a series' points apart.
func labelLayout(stats contract.Stats) string {
	points := len(stats.Series)
	switch {
	case stats.Interval == "hour" && stats.From == stats.To:
		return "15:04"
	case stats.Interval == "hour":
		return "2 Jan, 15:04"
	case stats.Interval == "month":
		return "Jan 2006"
	case stats.Interval == "day" && points <= 7:
		return "Mon 2 Jan"
	case stats.Interval == "day" && points <= 300, stats.Interval == "week" && points <= 40:
		return "2 Jan"
	}
	return "2 Jan 2006"
}

func anchor(x float64) string {
	switch {
	case x < 0.1:
		return "start"
	case x > 0.9:
		return "end"
	}
	return "middle"
}

// roundUp returns a round and even number that is no less than n.
func roundUp(n int64) int64 {
	step := int64(2)
	for step*10 < n {
		step *= 10
	}
	return max((n+step-1)/step, 1) * step
}
