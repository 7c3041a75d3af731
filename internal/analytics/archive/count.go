package archive

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"hoplink/internal/analytics/tally"
	"hoplink/internal/base/lists"
	"hoplink/internal/contract"
	"hoplink/internal/link"
)

const bucketMillis = int64(tally.Bucket / time.Millisecond)

// counter adds up one part. It counts by the numbers of the texts, and looks at each text only once.
// The search gets nothing until the whole part has been read, so a damaged one leaves figures that still add up.
type counter struct {
	*columns
	search *Search
	// first is the date of the first of the buckets that all, seen and matched count.
	first              tally.Date
	all, seen, matched []tally.Counts
	links              []linkCount
	breakdowns         [contract.DimensionCount][]tally.Entry

	// The rest is memory that the next part uses again. chosen holds the rows that are still in question.
	chosen               []int32
	bytes                []byte
	numbers              []int64
	bots                 []uint8
	linkIDs, one, second names
}

// linkCount is a link's clicks, and one of its rows.
type linkCount struct {
	tally.Counts
	row int32
}

func (c *counter) count(ctx context.Context, of *columns, search *Search) error {
	c.columns, c.search, of.spare = of, search, c.bytes[:0]
	defer func() { c.columns, c.search, c.bytes = nil, nil, of.spare }()
	toChoose := []string{linkColumn, timeColumn, botColumn}
	for _, condition := range search.Filter.Conditions {
		toChoose = append(toChoose, condition.Filter)
	}
	if !search.Filter.Domains.IsAll() {
		toChoose = append(toChoose, domainColumn)
	}
	toCount, countChosen := []string{visitorColumn, variantColumn, destinationColumn}, c.visitChosen
	if search.Visit == nil {
		toCount, countChosen = c.columnsToCount(), c.countChosen
	}

	// Where every link counts, all that is needed is fetched at once. Otherwise the part may have none of the links.
	first := slices.Concat(toChoose, toCount)
	if search.Links != nil {
		first = []string{linkColumn}
	}
	if search.OfAllLinks != nil {
		first = toChoose
	}
	for _, stage := range []struct {
		columns []string
		work    func() error
	}{{first, c.chooseLinks}, {toChoose, c.chooseRows}, {toCount, countChosen}} {
		if err := c.fetch(ctx, stage.columns...); err != nil {
			return err
		}
		if err := decoding(c.Info, stage.work); err != nil {
			return err
		}
		if len(c.chosen) == 0 {
			break
		}
	}
	c.hand()
	return nil
}

func (c *counter) columnsToCount() (wanted []string) {
	if c.span.Within(c.search.Span).IsEmpty() {
		return nil
	}
	wanted = []string{visitorColumn}
	if c.search.Links == nil { // Whoever names the links knows their names.
		wanted = append(wanted, codeColumn, domainColumn)
	}
	for _, dimension := range contract.Dimensions {
		if c.search.Figures.Names[dimension.Number] != nil {
			wanted = append(wanted, dimension.Filter)
		}
	}
	if c.search.Figures.Names[contract.Cities] != nil {
		wanted = append(wanted, regionColumn)
	}
	return wanted
}

// chooseLinks begins with the rows of the links that count.
func (c *counter) chooseLinks() error {
	var last tally.Date
	c.first, last = tally.DateOf(c.span.Start), tally.DateOf(c.span.End)
	c.seen, c.matched = make([]tally.Counts, (last-c.first+1)*tally.BucketsPerDay), nil
	c.all = nil
	c.links, c.breakdowns = nil, [contract.DimensionCount][]tally.Entry{}
	c.chosen = slices.Grow(c.chosen[:0], int(min(c.file.NumRows(), UsualPartRows)))
	if err := c.readNames(linkColumn, &c.linkIDs); err != nil {
		return err
	}
	for row := range c.linkIDs.rows {
		c.chosen = append(c.chosen, int32(row))
	}
	if len(c.search.Hidden) > 0 {
		c.keep(&c.linkIDs, func(id string) bool { return !c.search.Hidden[id] })
	}
	if c.search.Links != nil && c.search.OfAllLinks == nil {
		c.keep(&c.linkIDs, c.search.hasLink)
	}
	return nil
}

// keep leaves those of the chosen rows whose text in a column is wanted.
func (c *counter) keep(column *names, wants func(string) bool) {
	isWanted := lists.Convert(column.all, func(name string) int {
		if wants(name) {
			return 1
		}
		return 0
	})
	chosen, rows, kept := c.chosen, column.rows, 0
	for _, row := range chosen { // A branch here would often be guessed wrong.
		chosen[kept] = row
		kept += isWanted[rows[row]]
	}
	c.chosen = chosen[:kept]
}

// chooseRows counts the times of the rows before and after the filter, and leaves those that go into the figures.
func (c *counter) chooseRows() error {
	if err := cmp.Or(c.readNumbers(timeColumn, &c.numbers), c.readFlags(botColumn, &c.bots)); err != nil {
		return err
	}
	start := c.first.Start().UnixMilli()
	for _, row := range c.chosen {
		c.numbers[row] = (c.numbers[row] - start) / bucketMillis
	}
	c.keepTimes(c.search.Span, c.search.Before)
	if c.search.OfAllLinks != nil {
		c.all = make([]tally.Counts, len(c.seen))
		c.countTimes(c.all)
		c.keep(&c.linkIDs, c.search.hasLink)
	}
	c.keepLinksOfDates()
	c.countTimes(c.seen)

	c.matched = c.seen
	if filter := c.search.Filter; !filter.IsEmpty() {
		for _, condition := range filter.Conditions {
			if err := c.readNames(condition.Filter, &c.one); err != nil {
				return err
			}
			c.keep(&c.one, condition.Matches)
		}
		if !filter.Domains.IsAll() {
			if err := c.readNames(domainColumn, &c.one); err != nil {
				return err
			}
			c.keep(&c.one, func(domain string) bool { return filter.Domains.Has(c.nameOf(domain, "")) })
		}
		c.matched = make([]tally.Counts, len(c.seen))
		c.countTimes(c.matched)
	}
	c.keepTimes(c.search.Span, tally.Span{})
	return nil
}

// keepTimes leaves the rows that are in either span, on a date that is read. The numbers are the rows' buckets by now.
func (c *counter) keepTimes(one, other tally.Span) {
	isWanted, hasAll := make([]bool, len(c.seen)), true
	for bucket := range isWanted {
		start := c.first.Start().Add(time.Duration(bucket) * tally.Bucket)
		_, isRead := c.search.Dates[tally.DateOf(start)]
		isWanted[bucket] = isRead && (one.Has(start) || other.Has(start))
		hasAll = hasAll && (isWanted[bucket] || c.span.Within(tally.Span{Start: start, End: start.Add(tally.Bucket)}).IsEmpty())
	}
	if !hasAll {
		c.chosen = slices.DeleteFunc(c.chosen, func(row int32) bool { return !isWanted[c.numbers[row]] })
	}
}

// keepLinksOfDates leaves, of a date that is read only for some links, the rows of those.
func (c *counter) keepLinksOfDates() {
	isWanted := make([][]bool, len(c.seen)/tally.BucketsPerDay)
	hasAny := false
	for day := range isWanted {
		if only := c.search.Dates[c.first+tally.Date(day)]; only != nil {
			isWanted[day], hasAny = lists.Convert(c.linkIDs.all, func(id string) bool { return only[id] }), true
		}
	}
	if hasAny {
		c.chosen = slices.DeleteFunc(c.chosen, func(row int32) bool {
			only := isWanted[c.numbers[row]/tally.BucketsPerDay]
			return only != nil && !only[c.linkIDs.rows[row]]
		})
	}
}

func (c *counter) countTimes(into []tally.Counts) {
	buckets, bots := c.numbers, c.bots
	for _, row := range c.chosen {
		counts, isBot := &into[buckets[row]], int64(bots[row])
		counts.Clicks += 1 - isBot
		counts.Bots += isBot
	}
}

// countChosen counts the links, and then the people's breakdowns. It leaves the people's rows, with their visitors in the numbers.
func (c *counter) countChosen() error {
	c.links = make([]linkCount, len(c.linkIDs.all))
	chosen, people := c.chosen, 0
	for _, row := range chosen {
		counts, isBot := &c.links[c.linkIDs.rows[row]], c.bots[row]
		counts.Clicks += int64(1 - isBot)
		counts.Bots += int64(isBot)
		counts.row = row
		chosen[people] = row
		people += int(1 - isBot)
	}
	c.chosen = chosen[:people]
	for _, dimension := range contract.Dimensions {
		if c.search.Figures.Names[dimension.Number] == nil {
			continue
		}
		if err := c.readNames(dimension.Filter, &c.one); err != nil {
			return err
		}
		if dimension.Number != contract.Cities {
			c.breakdowns[dimension.Number] = c.countNames()
			continue
		}
		if err := c.readNames(regionColumn, &c.second); err != nil {
			return err
		}
		c.breakdowns[dimension.Number] = c.countCities()
	}
	if err := c.readNumbers(visitorColumn, &c.numbers); err != nil || c.search.Links != nil || !c.hasNewLink() {
		c.one.rows = c.one.rows[:0]
		return err
	}
	return cmp.Or(c.readNames(codeColumn, &c.one), c.readNames(domainColumn, &c.second))
}

// visitChosen is countChosen for a search that takes the rows one by one.
func (c *counter) visitChosen() error {
	var visitors []int64
	err := cmp.Or(c.readNumbers(timeColumn, &c.numbers), c.readNumbers(visitorColumn, &visitors),
		c.readNames(variantColumn, &c.one), c.readNames(destinationColumn, &c.second))
	if err != nil {
		return err
	}
	c.search.mu.Lock()
	defer c.search.mu.Unlock()
	var seen tally.Click
	for _, row := range c.chosen {
		seen.At, seen.Visitor, seen.IsBot = time.UnixMilli(c.numbers[row]), uint64(visitors[row]), c.bots[row] == 1
		seen.Variant, seen.Names[contract.Destinations] = c.one.all[c.one.rows[row]], c.second.all[c.second.rows[row]]
		c.search.Visit(&seen)
	}
	return nil
}

func (c *counter) countNames() (entries []tally.Entry) {
	counts, rows := make([]int32, len(c.one.all)), c.one.rows
	if len(counts) == 1 {
		counts[0] = int32(len(c.chosen))
	} else {
		for _, row := range c.chosen {
			counts[rows[row]]++
		}
	}
	for number, clicks := range counts {
		if clicks > 0 {
			entries = append(entries, tally.Entry{Name: c.one.all[number], Clicks: int64(clicks)})
		}
	}
	return entries
}

func (c *counter) countCities() (entries []tally.Entry) {
	// Most names are those of one city, in the region that they are first met in. Only namesakes need the slower map.
	type inRegion struct{ region, clicks int32 }
	first, counts := make([]inRegion, len(c.one.all)), map[[2]int32]int64{}
	for _, row := range c.chosen {
		city, region := c.one.rows[row], c.second.rows[row]
		if known := &first[city]; known.clicks == 0 || known.region == region {
			*known = inRegion{region, known.clicks + 1}
		} else {
			counts[[2]int32{city, region}]++
		}
	}
	for city, known := range first {
		if known.clicks > 0 {
			counts[[2]int32{int32(city), known.region}] = int64(known.clicks)
		}
	}
	for pair, clicks := range counts {
		entries = append(entries, tally.Entry{Name: tally.CityIn(c.one.all[pair[0]], c.second.all[pair[1]]), Clicks: clicks})
	}
	return entries
}

// hasNewLink reports whether the search has yet to learn the name of a link that has been counted.
func (c *counter) hasNewLink() bool {
	c.search.mu.Lock()
	defer c.search.mu.Unlock()
	for number, counts := range c.links {
		if counts.All() > 0 && c.search.Figures.Links[c.linkIDs.all[number]] == nil {
			return true
		}
	}
	return c.search.Figures.LacksLinks // Any of them may be dropped meanwhile.
}

// hand gives the search what has been counted.
func (c *counter) hand() {
	s := c.search
	s.mu.Lock()
	defer s.mu.Unlock()
	c.handTimes(c.all, s.OfAllLinks)
	c.handTimes(c.seen, s.Seen)
	c.handTimes(c.matched, s.Timeline)
	for number, counts := range c.links {
		if counts.All() == 0 {
			continue
		}
		known := s.Figures.Link(c.linkIDs.all[number], "")
		known.Merge(counts.Counts)
		if known.LinkKey == "" && len(c.one.rows) > 0 {
			known.LinkKey = strings.Clone(c.nameIn(counts.row).Key())
		}
	}
	for dimension, entries := range c.breakdowns {
		for _, entry := range entries {
			s.Figures.AddName(contract.DimensionNumber(dimension), entry.Name, entry.Clicks)
		}
	}
	if s.Visit != nil {
		return
	}
	s.Figures.Clicks += int64(len(c.chosen))
	for _, row := range c.chosen {
		s.Figures.Visitors.InsertHash(uint64(c.numbers[row]))
	}
}

func (c *counter) nameIn(row int32) link.Name {
	return c.nameOf(c.second.all[c.second.rows[row]], c.one.all[c.one.rows[row]])
}

func (c *counter) handTimes(counted []tally.Counts, to tally.Timeline) {
	for day := range len(counted) / tally.BucketsPerDay {
		if buckets := (*tally.Buckets)(counted[day*tally.BucketsPerDay:]); *buckets != (tally.Buckets{}) {
			to.AddDay(c.first+tally.Date(day), buckets)
		}
	}
}
