package cost

import (
	"cmp"
	"math"
)

const (
	archiveRunsAMonth = monthSeconds / 300
	// A team is taken hourly, or by every run that finds manyWaiting of its clicks.
	manyWaiting = 20_000
	partRows    = 250_000
	// oldVersionDays is how long the bucket keeps a part that has been replaced.
	oldVersionDays = 35
	sketchBytes    = 16384
)

// archiving is a month of the function archive: the teams' summaries, and their files.
type archiving struct {
	// units are of both tables.
	units Units
	// writes counts puts and lists, which S3 prices alike.
	writes, reads, storedBytes float64
	gbSeconds                  float64
}

func (a archiving) dollarsForS3() float64 {
	return a.writes*perObjectWrite + a.reads*perObjectRead + a.storedBytes/1e9*perObjectGB
}

// estimateArchive spreads the visits evenly over the teams. freshBytes is what a month of them takes in the log.
func (t Traffic) estimateArchive(visits, shards, freshBytes float64) (a archiving) {
	a.units.add(archiveRunsAMonth, IdleArchive)
	a.gbSeconds = archiveRunsAMonth * archiveSeconds * archiveGB
	if visits == 0 || t.ClickLogDays == 0 {
		return a
	}
	perRun := visits / t.Teams * 300
	runsPerTurn := min(math.Ceil(manyWaiting/perRun), 12)
	turns := archiveRunsAMonth / runsPerTurn * t.Teams
	busy := chance(perRun * runsPerTurn)
	a.units.add(archiveRunsAMonth*t.Teams-turns, LookAtTeam)
	a.units.add(turns*busy, TakeTeam)
	a.units.add(turns*(1-busy), TakeIdleTeam)
	a.units.add(archiveRunsAMonth*t.Teams, Units{Reads: 2 * (shards - 1)}) // Each shard's log has two tiers.
	// The runs between two turns count the clicks that wait. A turn reads them, packs them, and reads them again for the files.
	packedBytes := t.Redirects * loggedClickBytes
	a.units.add(1, Units{Reads: (freshBytes*(1+(runsPerTurn-1)/2) + packedBytes) / 4096, Writes: packedBytes / 1024})

	// Each turn rewrites the team's day. Noon is the average, and a replaced summary is billed again when it is deleted.
	byNoon := visits * 43200
	_, links := t.distinct(byNoon)
	summaryBytes := links*summaryLinkBytes + min(3*byNoon, t.Teams*sketchBytes)
	a.units.add(turns/t.Teams*busy, Units{Reads: summaryBytes / 4096, Writes: 2 * summaryBytes / 1024})

	// It also rewrites the month's last part, which is half full on average.
	days := cmp.Or(t.ArchiveDays, t.ClickLogDays)
	rewrittenRows := turns * busy * min(t.Redirects/t.Teams, partRows) / 2
	const monthDays = hoursAMonth / 24.0
	a.writes = turns*(2+math.Ceil(days/monthDays)+busy) + t.Redirects/partRows
	a.reads = 2 * turns * busy
	a.storedBytes = (t.Redirects*(days+oldVersionDays) + rewrittenRows*oldVersionDays) / monthDays * archivedClickBytes
	a.gbSeconds += (turns*turnSeconds + (t.Redirects+rewrittenRows)*archiveSecondsPerRow) * archiveGB
	return a
}
