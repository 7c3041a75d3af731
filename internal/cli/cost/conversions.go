package cost

import (
	"cmp"
	"math"
)

// conversions prices tracked clicks and their conversions, each as its customer's first. What stays for good is priced for a year's worth.
func (t Traffic) conversions(shards float64) float64 {
	const momentSeconds, perSettling, monthDays = 0.05, 48, hoursAMonth / 24.0
	if t.ClickLogDays == 0 {
		return 0
	}
	var used Units
	tracked := t.Redirects * t.TrackedShare
	moments := monthSeconds / momentSeconds * t.Teams * shards
	if lists := moments * chance(tracked/moments); lists > 0 {
		used.add(lists*math.Ceil((logItemBytes+tracked/lists*listedTokenBytes)/1024), ListTokens)
		used.Writes += 2 * tracked * tokenBytes / 1024 // The log has two tiers.
	}
	turns := deliveriesAMonth * t.Teams
	used.add(t.Conversions, Convert)
	used.add(t.Conversions, SettleConversion)
	used.add(max(turns*chance(t.Conversions/turns), t.Conversions/perSettling), SettleTeam)
	used.Writes += 2 * t.Conversions * (loggedConversionBytes + pagedConversionBytes) / 1024

	logged := (tracked*(tokenBytes+listedTokenBytes) + t.Conversions*loggedConversionBytes) * t.ClickLogDays / monthDays
	kept := 12 * t.Conversions * (receiptAndTieBytes + pagedConversionBytes)
	monthsArchived := (cmp.Or(t.ArchiveDays, t.ClickLogDays) + oldVersionDays) / monthDays
	archived := (tracked*tokenBytes + t.Conversions*loggedConversionBytes) * monthsArchived
	files := hoursAMonth * t.Teams * chance(t.Conversions/hoursAMonth/t.Teams)
	requests := t.Conversions * (perCloudFrontRequest + perGatewayRequest + perInvocation + createSeconds*createGB*perGBSecond)
	return requests + used.dollars() + (logged+kept)/1e9*(perStoredGB+perRecoverableGB) + archived/1e9*perObjectGB + 2*files*perObjectWrite
}
