package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"ralph/internal/text"
)

// interactive reports whether a person is there to answer.
func interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("CI") == ""
}

// ask prints a question, and returns the line that answers it.
func ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(os.Stderr, text.Plain(question), " ")
	var line string
	read := make(chan error, 1)
	go func() {
		var err error
		line, err = bufio.NewReader(os.Stdin).ReadString('\n') // a terminal gives one line at a time
		read <- err
	}()
	select {
	case err := <-read:
		return strings.TrimSpace(line), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// choose has one of the options picked. An empty answer is the first.
func choose(ctx context.Context, question string, options []string) (int, error) {
	fmt.Fprintln(os.Stderr, text.Plain(question))
	for i, option := range options {
		fmt.Fprintf(os.Stderr, "  %d. %s\n", i+1, text.Plain(option))
	}
	for {
		answer, err := ask(ctx, "[1]")
		if err != nil || answer == "" {
			return 0, err
		}
		if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(options) {
			return n - 1, nil
		}
	}
}
