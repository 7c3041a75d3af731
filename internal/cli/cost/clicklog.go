package cost

import "math"

const (
	hoursAMonth      = monthSeconds / 3600
	deliveriesAMonth = monthSeconds / 60
	// freshDays is how long a click is also in the log's fresh tier.
	freshDays        = 14
	clicksPerMessage = 100
)

// clickLog is a month of the click log and its webhooks.
type clickLog struct {
	// The units are of the statistics table, and those for webhooks of both tables.
	units, webhookUnits Units
	// freshBytes is what the aggregator writes.
	storedBytes, freshBytes float64
	invocations, gbSeconds  float64
}

func (u *Units) add(times float64, each Units) {
	u.Reads += times * each.Reads
	u.Writes += times * each.Writes
}

func (u Units) dollars() float64 { return u.Reads*perReadUnit + u.Writes*perWriteUnit }

// estimateClickLog spreads the visits evenly over the teams. Its Traffic has the window that batches really have.
func (t Traffic) estimateClickLog(visits, shards float64) (log clickLog) {

	log.units.add(hoursAMonth, RenewalPass)
	if t.ClickLogDays == 0 {
		return log
	}

	perBatch := visits / t.Teams / shards * t.WindowSeconds
	items := chance(perBatch) * t.Teams * shards / t.WindowSeconds * monthSeconds
	packedBytes := t.Redirects * loggedClickBytes
	freshBytes := packedBytes + items*logItemBytes
	if items > 0 {
		log.units.add(items*math.Ceil(freshBytes/items/1024), LogItem)
	}
	log.freshBytes = freshBytes
	log.storedBytes = (freshBytes*min(t.ClickLogDays, freshDays) + packedBytes*t.ClickLogDays) / (hoursAMonth / 24)

	t.addWebhooks(&log, visits, shards)
	return log
}

func (t Traffic) addWebhooks(log *clickLog, visits, shards float64) {
	perMinute := visits / t.Teams * 60
	messages := t.Webhooks * deliveriesAMonth * max(chance(perMinute), perMinute/clicksPerMessage)
	log.invocations = deliveriesAMonth
	log.gbSeconds += (deliveriesAMonth*deliverSeconds + messages*messageSeconds) * deliverGB
	log.webhookUnits.add(deliveriesAMonth, IdleDelivery)
	log.webhookUnits.add(deliveriesAMonth*t.Webhooks, IdleWebhook)
	log.webhookUnits.add(deliveriesAMonth*t.Webhooks, Units{Reads: 2 * (shards - 1)}) // Each shard's log has two tiers.
	log.webhookUnits.add(messages, Delivery)
	log.webhookUnits.Reads += t.Webhooks * t.Redirects / t.Teams * (loggedClickBytes + logItemBytes) / 4096
}
