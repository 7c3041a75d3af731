package linkfile

import (
	"slices"
	"strings"
	"time"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/text"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/link"
)

// The columns that can stop a link, by their plain headings. A file may have several of a kind, and every one counts.
var (
	passwordColumns = []column{"haspassword", "password", "passwordprotected"}
	secretColumns   = []column{"secretkey", "secret"}
	disabledColumns = []column{"disabled", "isdisabled"}
	enabledColumns  = []column{"enabled", "isenabled", "active", "isactive"}
	reasonColumns   = []column{"blocked", "stopped"}
	bannedColumns   = []column{"isblocked", "banned", "isbanned", "suspended", "deleted", "isdeleted", "unsafe"}
	statusColumns   = []column{"status", "state"}

	stopColumns = slices.Concat(passwordColumns, secretColumns, disabledColumns, enabledColumns, reasonColumns, bannedColumns, statusColumns)
)

// stoppedStatuses are the words by which a column of statuses says that a link leads nowhere.
// A link that Bitly or Dub calls archived still redirects.
var stoppedStatuses = []string{
	"deleted", "disabled", "inactive", "blocked", "banned", "suspended", "paused", "deactivated", "off", "0", "false", "no",
}

// workingStatuses say that a link leads on.
var workingStatuses = []string{"active", "enabled", "live", "on", "1", "true", "yes"}

// readStops keeps a link that was stopped or secret where it came from, from coming in live.
func (row *Row) readStops(l *contract.ImportedLink, cell func(column) string, options Options) {
	for _, reason := range lists.Convert(reasonColumns, cell) {
		// In Hop's exports the column holds the reason, whatever that says. Elsewhere it may hold a flag.
		_, notAFlag := fieldtext.ParseSwitch(reason)
		if reason != "" && (notAFlag != nil || isExported(cell)) {
			l.Blocked = text.Shorten(text.OneLine(reason), link.MaxReason)
			break
		}
	}
	disable := func(cause string) {
		l.Disabled = contract.Some(true)
		row.warn("%s", cause)
	}
	if l.Blocked != "" && !options.ForEditor {
		row.warn("it was blocked, so it comes in blocked: %s", l.Blocked)
	}
	if cause := whyDisabled(l, cell); cause != "" {
		disable(cause)
	}
	if anyCell(cell, slices.Concat(passwordColumns, secretColumns), isNotNo) {
		Need(l, link.NeedsPassword)
	}
	if !options.ForEditor {
		return
	}
	// Only an admin can create a link that is blocked, or has a total of clicks.
	if left, isLimited := clicksLeft(l.LinkFields, cell); isLimited {
		l.Past.UsedClicks = l.MaxClicks.Value - left
		if left <= 0 {
			row.warn("it had reached its click limit, so it comes in used up")
		} else if left < l.MaxClicks.Value {
			row.warn("its click limit becomes %d, which is what was left of %d", left, l.MaxClicks.Value)
		}
	}
	if l.Blocked != "" {
		disable("it was blocked, so it comes in disabled: " + l.Blocked)
		l.Blocked = ""
	}
	if expiry, err := time.Parse(time.RFC3339, l.ExpiresAt.Value); err == nil && !expiry.After(options.Now) {
		row.warn("it expired on %s, so it comes in expired", expiry.Format(time.DateOnly))
	}
}

// Need has a link come in disabled, and stay so until a protection that it has lost is set again or waived.
func Need(l *contract.ImportedLink, protection string) {
	l.Disabled = contract.Some(true)
	if !slices.Contains(l.Needs.Value, protection) {
		l.Needs = contract.Some(append(slices.Clip(l.Needs.Value), protection))
	}
}

func clicksLeft(fields contract.LinkFields, cell func(column) string) (left int64, isLimited bool) {
	clicks, _ := fieldtext.ParseCount(cell(colClicks)) // An editor's import needs no total, so a bad one counts as none.
	return fields.MaxClicks.Value - clicks, fields.MaxClicks.Given()
}

func anyCell(cell func(column) string, columns []column, holds func(string) bool) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return holds(cell(c)) })
}

func isSwitchedOff(cell func(column) string) bool {
	return anyCell(cell, disabledColumns, isNotNo) || anyCell(cell, enabledColumns, isNotYes)
}

// isNotNo is for a column that can hold a flag, or the very password or the time of a ban.
func isNotNo(text string) bool {
	on, err := fieldtext.ParseSwitch(text)
	return on || err != nil
}

func isNotYes(text string) bool {
	on, _ := fieldtext.ParseSwitch(text) // Another word is judged below.
	return !on && !slices.Contains([]string{"", "active", "enabled", "live", "x"}, strings.ToLower(text))
}

func whyDisabled(l *contract.ImportedLink, cell func(column) string) string {
	switch {
	case anyCell(cell, passwordColumns, isNotNo):
		return "its password does not come along, so it comes in disabled: set a password, then enable it"
	case anyCell(cell, secretColumns, isNotNo):
		return "it was secret, so it comes in disabled: set a password, then enable it"
	case isSwitchedOff(cell):
		return "it was disabled, so it comes in disabled"
	case l.Blocked != "":
		return ""
	case anyCell(cell, reasonColumns, isNotNo), anyCell(cell, bannedColumns, isNotNo):
		return "it was blocked or deleted, so it comes in disabled"
	}
	for _, c := range statusColumns {
		status := strings.ToLower(cell(c))
		if slices.Contains(stoppedStatuses, status) && !l.Needs.Given() || status == "expired" && !l.ExpiresAt.Given() {
			return "its status is " + status + ", so it comes in disabled"
		}
	}
	return ""
}
