package matching

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"hoplink/internal/account"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
	"hoplink/internal/contract/fieldtext"
	"hoplink/internal/web/dashboard/ui"
)

// A change to all links that match is chosen, previewed, and then made in steps. Each step is a form of its own,
// which the page's script sends, or else its reader.
const (
	previewTime    = 15 * time.Second
	previewChanges = 10
	// A step goes on while it finds nothing, for so many pages.
	pagesPerStep  = 10
	failuresNamed = 10
)

// matchingAction is something that can be done to all links that match.
type matchingAction struct {
	// verb is the label of the button, and question and done have a place for the number of links.
	verb, question, done string
	fill                 func(edit *contract.BulkEdit, fields url.Values)
}

var matchingActions = map[string]matchingAction{
	"replace": {
		verb:     "Replace",
		question: "Change the destinations of %s?",
		done:     "Changed the destinations of %s.",
		fill: func(edit *contract.BulkEdit, fields url.Values) {
			edit.Replace = &contract.Replacement{Old: fields.Get("replace.old"), New: fields.Get("replace.new")}
		},
	},
	"tag": {
		verb:     "Add",
		question: "Add the tag to %s?",
		done:     "Tag added to %s.",
		fill: func(edit *contract.BulkEdit, fields url.Values) {
			edit.AddTags = fieldtext.ParseTyped(fields.Get("tags"))
		},
	},
	"untag": {
		verb:     "Remove",
		question: "Remove the tag from %s?",
		done:     "Tag removed from %s.",
		fill: func(edit *contract.BulkEdit, fields url.Values) {
			edit.RemoveTags = fieldtext.ParseTyped(fields.Get("tags"))
		},
	},
	"disable": {
		verb:     "Disable",
		question: "Disable %s?",
		done:     "Disabled %s.",
		fill:     func(edit *contract.BulkEdit, _ url.Values) { edit.Disabled = new(true) },
	},
	"enable": {
		verb:     "Enable",
		question: "Enable %s?",
		done:     "Enabled %s.",
		fill:     func(edit *contract.BulkEdit, _ url.Values) { edit.Disabled = new(false) },
	},
	"delete": {
		verb:     "Delete",
		question: "Delete %s?",
		done:     "Deleted %s.",
		fill:     func(edit *contract.BulkEdit, _ url.Values) { edit.Delete = true },
	},
	"restore": {
		verb:     "Restore",
		question: "Restore %s?",
		done:     "Restored %s.",
		fill: func(edit *contract.BulkEdit, fields url.Values) {
			edit.Restore = true
			edit.Undoes, _ = time.Parse(time.RFC3339, fields.Get("undoes")) // Only an undo has it.
		},
	},
	"erase": {
		verb:     "Erase",
		question: "Erase %s for good?",
		done:     "Erased %s.",
		fill:     func(edit *contract.BulkEdit, _ url.Values) { edit.Erase = true },
	},
}

// typedFields are those that the actions read.
var typedFields = []string{"tags", "replace.old", "replace.new", "undoes"}

// matchingJob is a change to all links that match, and how far it is. All of it is in the fields of a form.
type matchingJob struct {
	Filter ui.ListFilter
	action matchingAction
	edit   contract.BulkEdit
	// Total is what the preview has counted.
	Total, Changed, Failed int
	Failures               []string
	fields                 url.Values
}

func (r *request) jobIn(fields url.Values) (job matchingJob, err error) {
	action, isKnown := matchingActions[fields.Get("action")]
	switch {
	case !isKnown:
		return job, ui.ErrUnknownAction
	case strings.HasSuffix(fields.Get("action"), "tag") && len(fieldtext.ParseTyped(fields.Get("tags"))) == 0:
		return job, problem.Invalid("tags", "empty_tag", "Type a tag first.")
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(fields.Get(name)) // A count that is absent is zero.
		return n
	}
	job = matchingJob{
		Filter:   r.FilterIn(fields),
		action:   action,
		Total:    number("total"),
		Changed:  number("changed"),
		Failed:   number("failed"),
		Failures: fields["failure"],
		fields:   fields,
	}
	job.edit = contract.BulkEdit{Select: job.Filter.OverAllDomains(), Cursor: fields.Get("cursor")}
	job.edit.UnchangedSince, _ = time.Parse(time.RFC3339, fields.Get("previewed")) // Before the preview there is none.
	action.fill(&job.edit, fields)
	return job, nil
}

// nextStep is the way back from jobIn.
func (j matchingJob) nextStep() url.Values {
	fields := contract.Spell(j.Filter.LinkFilter)
	for _, name := range append([]string{"action"}, typedFields...) {
		fields[name] = j.fields[name]
	}
	fields.Set("cursor", j.edit.Cursor)
	fields.Set("previewed", j.edit.UnchangedSince.Format(time.RFC3339Nano))
	fields.Set("total", strconv.Itoa(j.Total))
	fields.Set("changed", strconv.Itoa(j.Changed))
	fields.Set("failed", strconv.Itoa(j.Failed))
	fields["failure"] = j.Failures
	return fields
}

// Fields returns those of the form that takes the next step.
func (j matchingJob) Fields() []ui.HiddenField { return ui.Frame{Posted: j.nextStep()}.Carried() }

// Back returns the address of the forms, with what was typed into them.
func (j matchingJob) Back() string {
	fields := contract.Spell(j.Filter.LinkFilter)
	for _, name := range typedFields {
		fields[name] = j.fields[name]
	}
	return "/app/matching?" + fields.Encode()
}

// Progress says what has been done to how many links, and of how many if the preview has counted them.
func (j matchingJob) Progress() string {
	if j.Total == 0 || j.Total < j.Changed {
		return j.doneTo("", j.Changed)
	}
	return j.doneTo(ui.Number(int64(j.Changed))+" of ", j.Total)
}

// doneTo says that the action was done to so many links, with some words before their number.
func (j matchingJob) doneTo(before string, links int) string {
	return fmt.Sprintf(j.action.done, before+ui.Counted(links, "link"))
}

// Verb is the label of the button that starts the job.
func (j matchingJob) Verb() string { return j.action.verb }

// Deletes reports whether the job is a deletion.
func (j matchingJob) Deletes() bool { return j.edit.Delete }

// Erases reports whether the job is an erasure.
func (j matchingJob) Erases() bool { return j.edit.Erase }

// advance takes one step, adds it up, and returns the links that it has changed.
func (r *request) advance(job *matchingJob) (changed []contract.BulkResult, isOver bool, err error) {
	step, err := r.Links.Editor.Bulk(r.Context(), r.Caller, job.edit)
	if err != nil {
		return nil, false, err
	}
	job.edit.Cursor = step.Next
	for _, result := range step.Links {
		if result.Error == nil {
			changed = append(changed, result)
			continue
		}
		job.Failed++
		if len(job.Failures) < failuresNamed {
			job.Failures = append(job.Failures, ui.Bare(result.ShortURL)+": "+ui.Reword(result.Error, r.Zone()).Detail)
		}
	}
	job.Changed += len(changed)
	return changed, !step.More, nil
}

type matchingView struct {
	ui.Frame
	Filter ui.ListFilter
	// Preview or Running is set once an action has been chosen.
	Preview *matchingPreview
	Running *matchingJob
	// Wait is the seconds after which a step that was refused for now can be sent again.
	Wait int
}

type matchingPreview struct {
	Question string
	// Found is the outcome of the dry run, and Job what the button starts.
	Found, Job matchingJob
	Sample     []contract.BulkResult
}

// Unsampled is how many more links change than are shown.
func (p matchingPreview) Unsampled() int { return p.Found.Changed - len(p.Sample) }

func (r *request) matchingView(refusal error) matchingView {
	return matchingView{Frame: r.Frame("Change many links", "links", refusal), Filter: r.FilterIn(r.Form)}
}

func (r *request) matchingPage() error {
	if _, err := r.Accounts.Teams.AllFor(r.Context(), r.Caller, account.ChangeLinks, r.ShownTeam()); err != nil {
		return err
	}
	if fields := r.LastOutcome().NextStep; fields != nil {
		return r.showStep(fields, nil)
	}
	if !r.Form.Has("action") {
		return ui.Render(r.Page, "matching", r.matchingView(nil))
	}
	preview, err := r.previewMatching()
	problem.Log(err)
	if err != nil && problem.From(err).Field == "addTags" {
		err = problem.From(err).At("tags")
	}
	view := r.matchingView(err)
	view.Preview = preview
	return ui.Render(r.Page, "matching", view)
}

func (r *request) previewMatching() (*matchingPreview, error) {
	asked := maps.Clone(r.Form)
	maps.DeleteFunc(asked, func(name string, _ []string) bool {
		return slices.Contains([]string{"cursor", "previewed", "total", "changed", "failed", "failure"}, name)
	})
	job, err := r.jobIn(asked)
	if err != nil {
		return nil, err
	}
	preview := &matchingPreview{Found: job, Job: job}
	preview.Found.edit.DryRun = true
	began := r.Now()
	preview.Job.edit.UnchangedSince = began.UTC()
	isOver := false
	for !isOver && r.Now().Sub(began) < previewTime {
		var changed []contract.BulkResult
		if changed, isOver, err = r.advance(&preview.Found); err != nil {
			return nil, err
		}
		preview.Sample = append(preview.Sample, changed[:min(len(changed), previewChanges-len(preview.Sample))]...)
	}
	links := ui.Counted(preview.Found.Changed, "link")
	switch {
	case !isOver && preview.Found.Changed == 0:
		preview.Question = fmt.Sprintf(job.action.question, "all links that match") + " There are too many to look through first."
	case !isOver: // With no total, the progress is shown as a count alone.
		preview.Question = fmt.Sprintf(job.action.question, "at least "+links)
	case preview.Found.Changed > 0:
		preview.Question = fmt.Sprintf(job.action.question, links)
		preview.Job.Total = preview.Found.Changed
	}
	return preview, nil
}

func (r *request) changeMatching() (ui.Outcome, error) {
	job, err := r.jobIn(r.PostForm)
	if err != nil {
		return ui.Outcome{}, err
	}
	if r.PostForm.Has("stop") {
		return r.ended(job, job.stopped(r.PostFormValue("stop") == "counted")), nil
	}
	for range pagesPerStep {
		failedBefore := job.Failed
		changed, isOver, err := r.advance(&job)
		if err != nil {
			return ui.Outcome{}, err
		}
		if isOver {
			return r.ended(job, job.finished()), nil
		}
		if len(changed) > 0 || job.Failed > failedBefore {
			break
		}
	}
	return ui.Outcome{Location: job.Filter.At("/app/matching"), NextStep: job.nextStep()}, nil
}

func (j matchingJob) finished() string {
	if j.Changed == 0 {
		return "Nothing was changed."
	}
	return j.doneTo("", j.Changed)
}

// stopped needs to be told whether the count is whole. Only the script knows that no later step was taken, as before a press of Back.
func (j matchingJob) stopped(isCounted bool) string {
	const stopped = "Stopped before the end."
	switch {
	case isCounted:
		return stopped + " " + j.finished()
	case j.Changed == 0:
		return stopped
	}
	return stopped + " " + j.doneTo("at least ", j.Changed)
}

func (r *request) ended(job matchingJob, notice string) ui.Outcome {
	done := ui.Outcome{Location: job.Filter.At("/app"), Notice: notice}
	switch {
	case job.Changed == 0 && r.PostFormValue("stop") != "on":
	case job.edit.Delete && r.Settings.UndoDays > 0 && !job.edit.UnchangedSince.IsZero():
		done.UndoStep = job.undo()
	case job.edit.Replace != nil || job.edit.Disabled != nil:
		done.Notice += " New visitors see it within " + r.Delay(ui.EditDelay) + "."
	}
	if job.Failed > 0 {
		done.Warning = "Not done for " + ui.Counted(job.Failed, "link") + ". " + strings.Join(job.Failures, " ")
	}
	return done
}

// undo returns the first step of restoring what the job has deleted, and nothing else.
func (j matchingJob) undo() url.Values {
	fields := contract.Spell(j.Filter.LinkFilter)
	fields.Set("action", "restore")
	fields.Set("total", strconv.Itoa(j.Changed))
	fields.Set("undoes", j.edit.UnchangedSince.Format(time.RFC3339Nano))
	return fields
}

func (r *request) showRefusedStep(refusal error) error { return r.showStep(r.PostForm, refusal) }

func (r *request) showStep(fields url.Values, refusal error) error {
	job, err := r.jobIn(fields)
	if err != nil {
		return r.ShowError(err)
	}
	view := r.matchingView(refusal)
	view.Filter = job.Filter
	view.Running = &job
	if refusal != nil {
		view.Wait = int(math.Ceil(view.Problem.RetryAfter.Seconds()))
	}
	return ui.Render(r.Page, "matching", view)
}
