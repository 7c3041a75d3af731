package cli

import (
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

// harmlessLines is like harmless, but keeps the line breaks. It is for a file that is written to the terminal.
func harmlessLines(text string) string {
	var safe strings.Builder
	for line := range strings.Lines(text) {
		safe.WriteString(harmless(strings.TrimRight(line, "\r\n")) + "\n")
	}
	return safe.String()
}

// printFile writes a file's contents as they are, unless they go to a terminal.
func (c *cli) printFile(contents []byte) error {
	if _, isTerminal := terminal(c.Out); isTerminal {
		contents = []byte(harmlessLines(string(contents)))
	}
	_, err := c.Out.Write(contents)
	return err
}

// print, warn, table and printFile are the only ways in which users' text reaches the terminal.
func (c *cli) print(format string, args ...any) {
	fmt.Fprintln(c.Out, harmless(fmt.Sprintf(format, args...)))
}

func (c *cli) warn(format string, args ...any) {
	fmt.Fprintln(c.Err, harmless(fmt.Sprintf(format, args...)))
}

func (c *cli) table(rows ...[]string) { writeTable(c.Out, rows) }

func (c *cli) tableAside(rows ...[]string) { writeTable(c.Err, rows) }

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

// output prints a document as JSON if --json is set, and otherwise calls printForPeople.
func output[T any](c *cli, document T, printForPeople func()) error {
	if c.json {
		c.print("%s", plainjson.String(document))
	} else {
		printForPeople()
	}
	return nil
}

// listing prints a document as JSON, or its items as a table, or a hint if there are none.
func listing[Document, Item any](c *cli, document Document, items []Item, hint, heading string, row func(Item) []string) error {
	return output(c, document, func() {
		if len(items) == 0 {
			c.warn("%s", hint)
			return
		}
		rows := [][]string{strings.Fields(heading)}
		rows = append(rows, lists.Convert(items, row)...)
		c.table(rows...)
	})
}

func day(t time.Time) string { return when(!t.IsZero(), t.Local().Format(time.DateOnly)) }

// when returns the text if the condition holds, and otherwise an empty string.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// terminal returns the descriptor of a stream that is a terminal.
func terminal[Stream any](stream Stream) (descriptor int, ok bool) {
	file, ok := any(stream).(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}
