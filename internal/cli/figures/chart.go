package figures

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/contract"
)

const (
	chartRows    = 8
	chartColumns = 72
)

// chart draws columns in eighths of a line, adding up neighbours where there are too many for the width.
func chart(series []contract.Point) (lines []string) {
	var columns []int64
	for points := range slices.Chunk(series, (len(series)+chartColumns-1)/chartColumns) {
		var clicks int64
		for _, point := range points {
			clicks += point.Clicks
		}
		columns = append(columns, clicks)
	}

	top := max(slices.Max(columns), 1)
	width := min(chartColumns/len(columns), 4)
	label := strconv.FormatInt(top, 10)
	margin := strings.Repeat(" ", len(label))
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	for row := int64(chartRows - 1); row >= 0; row-- {
		line := label + " │"
		for _, clicks := range columns {
			eighths := (clicks*chartRows*8+top-1)/top - row*8
			line += strings.Repeat(string(blocks[min(max(eighths, 0), 8)]), width)
		}
		lines = append(lines, strings.TrimRight(line, " "))
		label = margin
	}

	dates := series[0].Start.Format(time.DateOnly)
	if last := series[len(series)-1].Start.Format(time.DateOnly); last != dates {
		dates += fmt.Sprintf(" %*s", max(len(columns)*width-len(dates)-1, 0), last)
	}
	return append(lines, margin+" └"+strings.Repeat("─", len(columns)*width), margin+"  "+dates)
}
