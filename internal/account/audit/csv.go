package audit

import (
	"bytes"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/sheet"
	"hoplink/internal/contract"
)

// CSV returns events as a file for a spreadsheet, with their times in a zone that the heading names.
func CSV(events []contract.AuditEvent, zone *time.Location) ([]byte, error) {
	rows := lists.Convert(events, func(event contract.AuditEvent) []sheet.Cell {
		texts := []string{
			event.By, event.Action, event.Subject, event.Team, event.Detail, event.ID, event.HostChangedText(), event.History,
			event.Name, event.DisabledText(),
		}
		return append([]sheet.Cell{sheet.Time(event.At.In(zone))}, lists.Convert(texts, sheet.Text)...)
	})
	var file bytes.Buffer
	headings := []string{
		"at (" + zone.String() + ")", "by", "action", "subject", "team", "detail", "id", "hostChanged", "history", "name", "disabled",
	}
	err := sheet.WriteCells(&file, headings, rows)
	return file.Bytes(), err
}
