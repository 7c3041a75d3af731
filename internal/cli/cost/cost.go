// Package cost estimates a month's AWS bill, and the load on the hottest parts, from counted units and list prices.
package cost

import "math"

const (
	monthSeconds = 730 * 3600
	cacheSeconds = 5
	sweepsAMonth = monthSeconds / 300
)

// Traffic is a month of even load.
type Traffic struct {
	Redirects, Creates float64
	// Stored links, of LinkBytes each. As many expire as are created.
	Stored, LinkBytes float64
	// A link has so many Tags and ExternalIDs on average.
	Tags, ExternalIDs float64
	// HotShare of the redirects go to one link. The rest go to Active links, by Zipf's law.
	HotShare, Active float64
	// EdgeSeconds and WindowSeconds are the settings edgeCacheSeconds and batchingWindowSeconds.
	EdgeSeconds, WindowSeconds float64
	// ClickLogDays is the setting. The visits are spread evenly over Teams, which have Webhooks between them.
	ClickLogDays, Teams, Webhooks float64
	// ArchiveDays is the setting, or zero.
	ArchiveDays float64
	// TrackedShare of the redirects get a token, and bring so many Conversions.
	TrackedShare, Conversions float64
	// WebRisk looks every new link up, and RescanLookups more.
	WebRisk       bool
	RescanLookups float64
}

// Line is one line of the bill.
type Line struct {
	Item    string  `json:"item"`
	Dollars float64 `json:"dollars"`
}

// Estimate is the bill, and the figures that limits apply to.
type Estimate struct {
	Lines   []Line  `json:"lines"`
	Dollars float64 `json:"dollars"`

	EdgeHitRate     float64 `json:"edgeHitRate"`
	FunctionHitRate float64 `json:"functionHitRate"`
	Shards          float64 `json:"shards"`
	// The rest are per second, or for Concurrency at any moment.
	GatewayRequests  float64 `json:"gatewayRequests"`
	Concurrency      float64 `json:"concurrency"`
	ShardRecords     float64 `json:"shardRecords"`
	LinkReads        float64 `json:"linkReadUnits"`
	StatisticsWrites float64 `json:"statisticsWriteUnits"`
	HotLinkReads     float64 `json:"hotLinkReadUnits"`
	HotLinkWrites    float64 `json:"hotLinkWriteUnits"`
}

// tail yields the links besides the hot one in groups: how many they are, and the share of all visits that each gets.
func (t Traffic) tail(yield func(links, share float64) bool) {
	const eulerGamma = 0.5772
	harmonic := math.Log(t.Active) + eulerGamma + 0.5/t.Active
	for rank := 1.0; rank <= t.Active; {
		links := min(math.Ceil(rank/100), t.Active-rank+1) // Neighbouring ranks are alike enough to be taken together.
		middleRank := rank + (links-1)/2
		if !yield(links, (1-t.HotShare)/(middleRank*harmonic)) {
			return
		}
		rank += links
	}
}

// chance returns the chance of at least one visit where so many are expected.
func chance(expected float64) float64 { return -math.Expm1(-expected) }

// distinct returns the chance that the hot link is among so many visits, and how many other links are expected.
func (t Traffic) distinct(visits float64) (hot, others float64) {
	for links, share := range t.tail {
		others += links * chance(visits*share)
	}
	return chance(visits * t.HotShare), others
}

// counting is for a link with so many visits a second. It returns how many batches a second hold the link, and the units that they use.
func (t Traffic) counting(visits, shards float64) (folds float64, used Units) {
	const daySeconds = 86400
	onShard := visits / shards
	folds = chance(onShard*t.WindowSeconds) * shards / t.WindowSeconds
	// Clicks move to their day when it is over, and whenever they have filled the ledger. The busiest links' go straight there.
	daysOver := chance(onShard*daySeconds) * shards / daySeconds
	partsFilled := max(visits/clicksInPart-daysOver, 0)
	fills := min(daysOver+partsFilled, folds)
	// A sketch takes about three bytes for each visitor of its day and shard, up to its full size. Noon is the average.
	fullness := min(onShard*daySeconds/2*3/sketchBytes, 1)

	used.add(folds, CountLink)
	used.add(fills*(1-fullness), FillDay)
	used.add(fills*fullness, FillHotDay)
	if partsFilled < folds {
		used.add(partsFilled, ClosePart)
	}
	return folds, used
}

// misses returns how often a second some caches, which share the visits, load the hot link and other links.
func (t Traffic) misses(visitsASecond, caches, lifetime float64) (hot, others float64) {
	hot, others = t.distinct(visitsASecond / caches * lifetime)
	return hot * caches / lifetime, others * caches / lifetime
}

func hitRate(misses, requests float64) float64 {
	if requests == 0 {
		return 0
	}
	return max(1-misses/requests, 0)
}

// load is the work in each second that the bill depends on, besides the figures of an Estimate.
type load struct {
	visits, creates float64
	// reaching counts the visits that the edge passes on to the function.
	reaching float64
	// batches are those of the aggregator, and countingSeconds is how long they run together.
	batches, countingSeconds float64
	// statisticsReads and statisticsWrites are the units that links' totals and days take.
	statisticsReads, statisticsWrites float64
	// log and archive are for the whole month.
	log     clickLog
	archive archiving
}

// Estimate works the traffic through.
func (t Traffic) Estimate() Estimate {
	var e Estimate
	l := load{visits: t.Redirects / monthSeconds, creates: t.Creates / monthSeconds}
	t.estimateRedirects(&e, &l)
	t.estimateCounting(&e, &l)
	e.GatewayRequests = l.reaching + l.creates
	e.Concurrency = math.Ceil(l.reaching*redirectSeconds + l.creates*createSeconds + l.countingSeconds)

	e.Lines = t.bill(e, l)
	for _, line := range e.Lines {
		e.Dollars += line.Dollars
	}
	return e
}

// estimateRedirects follows the visits through the edge's cache and the function's to the links table.
func (t Traffic) estimateRedirects(e *Estimate, l *load) {
	var hotLoads, otherLoads float64
	if t.EdgeSeconds > 0 {
		hot, others := t.misses(l.visits, edgeCaches, t.EdgeSeconds)
		l.reaching = min(hot+others, l.visits)
		e.EdgeHitRate = hitRate(hot+others, l.visits)
		// The function's cache lasts less long than the edge's, so it misses whatever the edge has missed.
		hotLoads = hot
		otherLoads = max(l.reaching-hot, 0)
	} else {
		l.reaching = l.visits
		instances := math.Ceil(max(l.reaching*redirectSeconds, 1))
		hotLoads, otherLoads = t.misses(l.reaching, instances, cacheSeconds)
	}
	e.FunctionHitRate = hitRate(hotLoads+otherLoads, l.reaching)
	e.HotLinkReads = hotLoads * Redirect.Reads
	e.LinkReads = (hotLoads + otherLoads) * Redirect.Reads
}

// estimateCounting follows the clicks through the stream and the aggregator to the statistics table.
func (t Traffic) estimateCounting(e *Estimate, l *load) {
	e.Shards = math.Ceil(max(l.visits/shardLoad, 1))
	e.ShardRecords = l.visits / e.Shards
	t.WindowSeconds = min(t.WindowSeconds, batchRecords/e.ShardRecords) // A full batch does not wait for its window to end.
	l.batches = chance(e.ShardRecords*t.WindowSeconds) * e.Shards / t.WindowSeconds

	folds, hot := t.counting(l.visits*t.HotShare, e.Shards)
	l.statisticsReads = hot.Reads + l.batches*Checkpoint.Reads
	e.HotLinkWrites = hot.Writes
	e.StatisticsWrites = hot.Writes + l.batches*Checkpoint.Writes
	for links, share := range t.tail {
		foldsEach, used := t.counting(l.visits*share, e.Shards)
		folds += links * foldsEach
		l.statisticsReads += links * used.Reads
		e.StatisticsWrites += links * used.Writes
	}
	l.countingSeconds = l.batches*batchSeconds + folds*batchSecondsPerLink
	l.statisticsWrites = e.StatisticsWrites
	l.log = t.estimateClickLog(l.visits, e.Shards)
	l.archive = t.estimateArchive(l.visits, e.Shards, l.log.freshBytes)
	e.StatisticsWrites += (l.log.units.Writes + l.archive.units.Writes) / monthSeconds
}

// pointers prices the pointers of tags and external ids. It takes the links of one moment to share their tags.
func (t Traffic) pointers() float64 {
	const markSeconds, restSeconds = 120, 300
	perLink := t.Tags + t.ExternalIDs
	var used Units
	used.add(t.Creates*perLink, AddPointer)
	used.add(t.Creates*min(perLink, 1), WithPointers)
	used.add(t.Creates*t.Tags, DropPointer)
	changes := 2 * t.Creates // Each link is retired too.
	used.add(t.Tags*min(changes, t.Teams*monthSeconds/markSeconds), UseTag)
	used.add(t.Tags*min(changes, t.Teams*monthSeconds/restSeconds), CountTag)
	return used.dollars() + t.Stored*perLink*pointerBytes/1e9*(perStoredGB+perRecoverableGB)
}

// bill prices a month of the load.
func (t Traffic) bill(e Estimate, l load) []Line {
	requests := e.GatewayRequests * monthSeconds
	invocations := requests + l.batches*monthSeconds + sweepsAMonth + archiveRunsAMonth + l.log.invocations
	gbAtWork := l.reaching*redirectSeconds*redirectGB + l.creates*createSeconds*createGB + l.countingSeconds*workerGB
	gbSeconds := monthSeconds*gbAtWork + sweepsAMonth*sweepSeconds*sweepGB + l.log.gbSeconds + l.archive.gbSeconds

	// Each further KB of a link is written once, and twice more by the transaction that retires it.
	furtherKB := math.Ceil(t.LinkBytes/1024) - 1
	perLink := (Create.Reads+RenewalLooks.Reads+Retire.Reads)*perReadUnit + (Create.Writes+Retire.Writes+3*furtherKB)*perWriteUnit
	perBillionStored := (t.LinkBytes+statisticsBytes)*(perStoredGB+perRecoverableGB) + indexBytes*perStoredGB
	monitoring := (l.batches*monthSeconds+sweepsAMonth+archiveRunsAMonth+monthSeconds/60)*logBytes/1e9*perLogGB +
		alarmMetrics*perAlarmMetric + steadyMetrics*perCustomMetric

	var logLines, lookups float64
	if t.EdgeSeconds > 0 {
		logLines = t.Redirects
	}
	if t.WebRisk {
		rescans := min(t.RescanLookups, t.Stored*730/(7*24)) // A link is rechecked once a week at most.
		lookups = max(t.Creates+rescans-freeLookups, 0)
	}

	return []Line{
		{"CloudFront", (t.Redirects+t.Creates)*(perCloudFrontRequest+responseBytes/1e9*perCloudFrontGB) + logLines*perLogLine},
		{"API Gateway", min(requests, firstTierRequests)*perGatewayRequest + max(requests-firstTierRequests, 0)*perLaterRequest},
		{"Lambda", invocations*perInvocation + gbSeconds*perGBSecond},
		{"Kinesis", e.Shards*perShard + t.Redirects*perPut},
		{"DynamoDB: reading links", (e.LinkReads*monthSeconds + sweepsAMonth*IdleSweep.Reads) * perReadUnit},
		{"DynamoDB: creating and retiring links", t.Creates * perLink},
		{"DynamoDB: tags and external ids", t.pointers()},
		{"DynamoDB: counting clicks", monthSeconds * (l.statisticsReads*perReadUnit + l.statisticsWrites*perWriteUnit)},
		{"DynamoDB: the click log", l.log.units.dollars() + l.log.storedBytes/1e9*(perStoredGB+perRecoverableGB)},
		{"DynamoDB: teams' sums", l.archive.units.dollars()},
		{"S3: the archive", l.archive.dollarsForS3()},
		{"DynamoDB: webhooks", l.log.webhookUnits.dollars()},
		{"DynamoDB: storage and recovery", t.Stored / 1e9 * perBillionStored},
		{"Conversions", t.conversions(e.Shards)},
		{"Logs, alarms and secrets", monitoring + secrets*perSecret},
		{"Web Risk", lookups * perLookup},
	}
}
