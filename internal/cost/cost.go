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
	// Stored links, of LinkBytes each. As many expire as are made.
	Stored, LinkBytes float64
	// HotShare of the redirects go to one link. The rest go to Active links, by Zipf's law.
	HotShare, Active float64
	// EdgeSeconds and WindowSeconds are the settings edgeCacheSeconds and batchingWindowSeconds.
	EdgeSeconds, WindowSeconds float64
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

// distinct returns the chance that the hot link is among so many visits, and how many other links are expected.
func (t Traffic) distinct(visits float64) (hot, others float64) {
	harmonic := math.Log(t.Active) + 0.5772 + 0.5/t.Active
	for rank := 1.0; rank <= t.Active; {
		width := min(math.Ceil(rank/100), t.Active-rank+1) // Neighbouring ranks are alike enough to be taken together.
		others += width * -math.Expm1(-visits*(1-t.HotShare)/((rank+(width-1)/2)*harmonic))
		rank += width
	}
	return -math.Expm1(-visits * t.HotShare), others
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

// Estimate works the traffic through.
func (t Traffic) Estimate() Estimate {
	var e Estimate
	visits := t.Redirects / monthSeconds
	reaching, logLines := visits, 0.0
	if t.EdgeSeconds > 0 {
		hot, others := t.misses(visits, edgeCaches, t.EdgeSeconds)
		reaching, logLines, e.EdgeHitRate = min(hot+others, visits), t.Redirects, hitRate(hot+others, visits)
	}
	instances := math.Ceil(max(reaching*redirectSeconds, 1))
	hotLoads, otherLoads := t.misses(reaching, instances, cacheSeconds)
	if t.EdgeSeconds > 0 { // What the edge has not seen for a minute, no instance has seen for five seconds.
		hotLoads, _ = t.misses(visits, edgeCaches, t.EdgeSeconds)
		otherLoads = max(reaching-hotLoads, 0)
	}
	e.FunctionHitRate = hitRate(hotLoads+otherLoads, reaching)
	e.HotLinkReads, e.LinkReads = hotLoads*Redirect.Reads, (hotLoads+otherLoads)*Redirect.Reads

	e.Shards = math.Ceil(max(visits/shardLoad, 1))
	e.ShardRecords = visits / e.Shards
	batches := -math.Expm1(-e.ShardRecords*t.WindowSeconds) * e.Shards / t.WindowSeconds
	hotFolds, otherFolds := t.misses(visits, e.Shards, t.WindowSeconds)
	// A sketch takes about three bytes for each visitor of its day and shard, up to its full size.
	fullness := min(visits*t.HotShare/e.Shards*86400/2*3/16384, 1)
	hotUnits := Units{CountLink.Reads + fullness*(CountHotLink.Reads-CountLink.Reads), CountLink.Writes + fullness*(CountHotLink.Writes-CountLink.Writes)}
	// The busiest of the other links have large sketches too: about those that are in every batch.
	busy := e.ShardRecords * t.WindowSeconds * (1 - t.HotShare) / math.Log(t.Active+1) * e.Shards / t.WindowSeconds
	busy = min(busy*min(e.ShardRecords*10, 10), otherFolds)
	e.HotLinkWrites = hotFolds * hotUnits.Writes
	e.StatisticsWrites = e.HotLinkWrites + (otherFolds-busy)*CountLink.Writes + busy*CountHotLink.Writes + batches*Checkpoint.Writes
	statisticsReads := hotFolds*hotUnits.Reads + (otherFolds-busy)*CountLink.Reads + busy*CountHotLink.Reads + batches*Checkpoint.Reads

	creates := t.Creates / monthSeconds
	countingSeconds := batches*batchSeconds + (hotFolds+otherFolds)*batchSecondsPerLink
	e.GatewayRequests, e.Concurrency = reaching+creates, math.Ceil(reaching*redirectSeconds+creates*createSeconds+countingSeconds)

	requests := e.GatewayRequests * monthSeconds
	invocations := requests + batches*monthSeconds + sweepsAMonth
	gbSeconds := monthSeconds*(reaching*redirectSeconds*redirectGB+creates*createSeconds*createGB+countingSeconds*workerGB) + sweepsAMonth*sweepSeconds*workerGB
	largerLinks := math.Ceil(t.LinkBytes/1024) - 1 // Written once, and twice more by the transaction that retires them.
	lookups := 0.0
	if t.WebRisk {
		lookups = max(t.Creates+min(t.RescanLookups, t.Stored*730/(7*24))-freeLookups, 0)
	}
	e.Lines = []Line{
		{"CloudFront", (t.Redirects+t.Creates)*(perCloudFrontRequest+responseBytes/1e9*perCloudFrontGB) + logLines*perLogLine},
		{"API Gateway", min(requests, firstTierRequests)*perGatewayRequest + max(requests-firstTierRequests, 0)*perLaterRequest},
		{"Lambda", invocations*perInvocation + gbSeconds*perGBSecond},
		{"Kinesis", e.Shards*perShard + t.Redirects*perPut},
		{"DynamoDB: reading links", (e.LinkReads*monthSeconds + sweepsAMonth*IdleSweep.Reads) * perReadUnit},
		{"DynamoDB: making and retiring links", t.Creates * ((Create.Reads+Retire.Reads)*perReadUnit + (Create.Writes+Retire.Writes+3*largerLinks)*perWriteUnit)},
		{"DynamoDB: counting clicks", monthSeconds * (statisticsReads*perReadUnit + e.StatisticsWrites*perWriteUnit)},
		{"DynamoDB: storage and recovery", t.Stored / 1e9 * ((t.LinkBytes+statisticsBytes)*(perStoredGB+perRecoverableGB) + indexBytes*perStoredGB)},
		{"Logs, alarms and secrets", invocations*logBytes/1e9*perLogGB + alarmMetrics*perAlarmMetric + steadyMetrics*perCustomMetric + secrets*perSecret},
		{"Web Risk", lookups * perLookup},
	}
	for _, line := range e.Lines {
		e.Dollars += line.Dollars
	}
	return e
}
