package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"

	"hoplink/internal/base/lists"
	"hoplink/internal/base/plainjson"
	"hoplink/internal/base/problem"
	"hoplink/internal/contract"
)

// harmless escapes the characters that a terminal would act on. It uses JSON's escapes, so that JSON keeps its meaning.
func harmless(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// HarmlessLines is like harmless, but keeps the line breaks. It is for a file that is written to the terminal.
func HarmlessLines(text string) string {
	var safe strings.Builder
	for line := range strings.Lines(text) {
		safe.WriteString(harmless(strings.TrimRight(line, "\r\n")) + "\n")
	}
	return safe.String()
}

// PrintFile writes a file's contents as they are, unless they go to a terminal.
func (c *Console) PrintFile(contents []byte) error {
	if _, isTerminal := Terminal(c.Out); isTerminal {
		contents = []byte(HarmlessLines(string(contents)))
	}
	_, err := c.Out.Write(contents)
	return err
}

// Print writes a line. It, Warn, the tables and PrintFile are the only ways in which users' text reaches the terminal.
func (c *Console) Print(format string, args ...any) {
	fmt.Fprintln(c.Out, harmless(fmt.Sprintf(format, args...)))
}

// Warn writes a line to standard error.
func (c *Console) Warn(format string, args ...any) {
	fmt.Fprintln(c.Err, harmless(fmt.Sprintf(format, args...)))
}

// Table writes rows in aligned columns.
func (c *Console) Table(rows ...[]string) { writeTable(c.Out, rows) }

// TableAside writes them to standard error.
func (c *Console) TableAside(rows ...[]string) { writeTable(c.Err, rows) }

func writeTable(to io.Writer, rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(lists.Convert(row, harmless), "\t"))
	}
	_ = columns.Flush() // Writing to a strings.Builder cannot fail.
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(to, strings.TrimRight(line, " \n"))
	}
}

// Output prints a document as JSON if --json is set, and otherwise calls printForPeople.
func Output[T any](c *Console, document T, printForPeople func()) error {
	if c.JSON {
		c.Print("%s", plainjson.String(document))
	} else {
		printForPeople()
	}
	return nil
}

// Listing prints a document as JSON, or its items as a table, or a hint if there are none.
func Listing[Document, Item any](c *Console, document Document, items []Item, hint, heading string, row func(Item) []string) error {
	return Output(c, document, func() {
		if len(items) == 0 {
			c.Warn("%s", hint)
			return
		}
		rows := [][]string{strings.Fields(heading)}
		rows = append(rows, lists.Convert(items, row)...)
		c.Table(rows...)
	})
}

// Day returns the local date, or nothing for the zero time.
func Day(t time.Time) string { return When(!t.IsZero(), t.Local().Format(time.DateOnly)) }

// When returns the text if the condition holds, and otherwise an empty string.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Terminal returns the descriptor of a stream that is a terminal.
func Terminal[Stream any](stream Stream) (descriptor int, ok bool) {
	file, ok := any(stream).(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// WriteWhole writes a file under a temporary name, so that an earlier file is replaced only by a complete one.
func WriteWhole(path string, write func(io.Writer) error) error {
	partial, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	if err := errors.Join(write(partial), partial.Close()); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return os.Rename(partial.Name(), path)
}

// KeptByBrowsers follows the news that a permanent redirect has stopped.
const KeptByBrowsers = " A browser that has opened a 301 or 308 link can go on to its destination for up to a day."

// SpellChange shows a field with its old and its new value.
func SpellChange(change contract.Change) string {
	return fmt.Sprintf("%s: %q → %q", change.Field, change.From, change.To)
}

// SayDone prints the notice unless there is an error, which it returns.
func (c *Console) SayDone(err error, notice string) error {
	if err == nil {
		c.Warn("%s", notice)
	}
	return err
}

// Explain puts an error on one line, in words that suit someone at a terminal.
func Explain(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Field == "Authorization" {
		return "the key is missing, mistyped or revoked: run hop login, or set HOP_KEY"
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}
