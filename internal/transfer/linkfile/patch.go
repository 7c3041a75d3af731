package linkfile

import (
	"cmp"
	"slices"
	"strings"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
)

// readPatch sets what a row changes in a link that exists. An empty cell clears its field, and a column that the row lacks leaves it.
// What a row asks for and cannot have gets a warning.
func (row *Row) readPatch(read contract.LinkFields, rec record) {
	patch := read
	for _, field := range fieldtext.All {
		c := column(field.Column)
		isUnreadCard := c == colCard && rec.cell(c) != ""
		if field.Import != nil && c != colURL && rec.has(c) && !read.Has(field.Column) && !isUnreadCard {
			patch.Clear(field.Column)
		}
	}
	// The file that a link came from never had what the import lost, so no file waives that.
	patch.Needs = contract.Optional[[]string]{}
	// A cell of JSON is the whole of its field.
	if rec.has("utm") {
		patch.UTM = patch.Whole().UTM
	}
	if patch.Card.Given() {
		patch.Card = patch.Whole().Card
	}
	for c, parameter := range campaignColumns(&patch.UTM.Value) {
		if rec.has(c) && rec.cell(c) == "" && !parameter.Present {
			*parameter = contract.Null[string]()
			patch.UTM = contract.Some(patch.UTM.Value)
		}
	}
	patch.Disabled = row.switchIn(read, rec.cell)
	row.Patch = patch

	isWord := func(text string) bool {
		_, notAFlag := fieldtext.ParseSwitch(text)
		return notAFlag != nil
	}
	if anyCell(rec.cell, passwordColumns, isWord) {
		row.warn("its password is left out, since no file sets one: use the link's settings, or hop edit --password")
	} else if slices.ContainsFunc(passwordColumns, rec.has) {
		row.HasPassword = contract.Some(anyCell(rec.cell, passwordColumns, isNotNo))
	}
}

// switchIn returns what a row's own columns say about being disabled. It never enables the link of a row that is
// stopped or protected in another way, since an import has disabled that link for the very reason.
func (row *Row) switchIn(read contract.LinkFields, cell func(column) string) contract.Optional[bool] {
	isFilled := func(text string) bool { return text != "" }
	isSaid := anyCell(cell, slices.Concat(disabledColumns, enabledColumns), isFilled)
	status := strings.ToLower(cmp.Or(lists.Convert(statusColumns, cell)...))
	saysOn := slices.Contains(workingStatuses, status)
	left, isLimited := clicksLeft(read, cell)
	switch {
	case isSwitchedOff(cell) || anyCell(cell, bannedColumns, isNotNo) || !isSaid && slices.Contains(stoppedStatuses, status):
		return contract.Some(true)
	case isSaid && status == "disabled":
		row.warn("its status is disabled and another column says that it is not, so the link stays as it is in that: make them agree")
	case !isSaid && !saysOn:
		if status != "" {
			row.warn("its status %s is neither active nor disabled, so the link stays as it is in that", problem.Quote(status))
		}
	case (!isLimited || left > 0) && whyDisabled(&contract.ImportedLink{NewLink: contract.NewLink{LinkFields: read}}, cell) == "":
		return contract.Some(false)
	}
	return contract.Optional[bool]{}
}
