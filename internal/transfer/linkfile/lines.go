package linkfile

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"hoplink/internal/base/problem"
)

// maxRowBytes is twice what the largest link takes in any format.
const maxRowBytes = 256 << 10

// lines reads a file's lines, each without its ending, and can take back those that were read too early.
type lines struct {
	text *bufio.Reader
	// number is that of the line that was given last.
	number int
	held   []string
}

func (l *lines) next() (string, error) {
	if len(l.held) > 0 {
		line := l.held[0]
		l.held = l.held[1:]
		l.number++
		return line, nil
	}
	line, err := l.text.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return "", rowTooLong(l.number + 1)
	case err != nil && (!errors.Is(err, io.EOF) || len(line) == 0):
		return "", err
	}
	l.number++
	return strings.TrimRight(string(line), "\r\n"), nil
}

func (l *lines) takeBack(taken []string) {
	l.held = append(taken, l.held...)
	l.number -= len(taken)
}

func rowTooLong(line int) error {
	return problem.Invalid("file", "line_too_long", "The row at line %d is over %d KB, which no link takes.", line, maxRowBytes>>10)
}
