package ui

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/text"
)

// Log prints all that happened to an item, or to the whole run if item is "": the
// prompts, the agents' actions, the refusals and the gates' output. With follow
// it goes on until the run ends or ctx is done.
func Log(ctx context.Context, w io.Writer, home journal.Home, run, item string, follow bool) error {
	l := &logger{printer: newPrinter(w), dir: home.Dir(run), printed: map[string]int64{}}
	if item != "" {
		s, err := home.Load(run)
		if err != nil {
			return err
		}
		it := s.Item(item)
		if it == nil {
			return fmt.Errorf("the run has no item %q: `ralph status` lists them", item)
		}
		l.only = it
	}
	if follow {
		if err := l.follow(ctx, home); err != nil {
			return err
		}
	}
	skip := l.events
	err := journal.Read(l.dir, func(e journal.Event) {
		if skip--; skip < 0 {
			l.event(e)
		}
	})
	l.drain(true)
	return errors.Join(err, l.Flush())
}

// A logger interleaves the journal's events with the log files of turns and checks.
type logger struct {
	printer
	dir     string
	only    *journal.Item // nil: everything
	state   journal.State
	events  int
	growing []source
	printed map[string]int64 // bytes of each file
	last    string           // the file that the last line came from
}

// A source is a file in the run's folder, and its heading.
type source struct{ file, heading string }

func (l *logger) event(e journal.Event) {
	l.state.Apply(e)
	l.events++
	if !l.concerns(e) {
		return
	}
	switch {
	case e.Type == journal.Started:
		l.drain(true)
		l.growing = nil
		if l.only == nil {
			l.opening(&l.state)
		}
	case e.Type == journal.TurnEnded && e.Turn != nil:
		l.finish(e.Turn.Log)
	case e.Type == journal.GatesEnded && e.Check != nil:
		l.finish(e.Check.Log)
	}
	if news, ok := Describe(e, &l.state); ok {
		l.news(news, math.MaxInt)
		l.last = ""
	}
	switch {
	case e.Type == journal.TurnStarted && e.Turn != nil:
		l.print(source{e.Turn.Prompt, Label(e.Item) + ": prompt"}, true)
		l.begin(source{e.Turn.Log, Label(e.Item) + ": " + title(e.Turn.Agent)})
	case e.Type == journal.GatesStarted && e.Check != nil:
		l.begin(source{e.Check.Log, Label(e.Item) + ": " + CheckName(e.Check)})
	}
}

// concerns reports whether the event should be printed. It compares keys, since a positional id changes when the plan
// is edited.
func (l *logger) concerns(e journal.Event) bool {
	if l.only == nil || e.Type == journal.Started {
		return true
	}
	ids := []string{e.Item}
	if e.Landing != nil {
		ids = append(ids, e.Landing.Done...)
	}
	return slices.ContainsFunc(ids, func(id string) bool {
		it := l.state.Item(id)
		return it != nil && it.Key == l.only.Key
	})
}

func (l *logger) begin(s source) {
	l.growing = append(l.growing, s)
	l.print(s, false)
}

func (l *logger) finish(file string) {
	if i := slices.IndexFunc(l.growing, func(s source) bool { return s.file == file }); i >= 0 {
		l.print(l.growing[i], true)
		l.growing = slices.Delete(l.growing, i, i+1)
	}
}

func (l *logger) drain(final bool) {
	for _, s := range l.growing {
		l.print(s, final)
	}
}

// print prints what is new in a file. Unless final is set, it holds back an unfinished last line. A missing file prints
// nothing.
func (l *logger) print(s source, final bool) {
	file, err := os.OpenInRoot(l.dir, s.file)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, l.printed[s.file], math.MaxInt64/2))
	for {
		line, err := lines.ReadString('\n')
		if line == "" || err != nil && !final {
			return
		}
		if l.last != s.file {
			l.linef("%s", l.paint(Quiet, "┌ "+s.heading))
		}
		l.last = s.file
		l.printed[s.file] += int64(len(line))
		l.linef("%s %s", l.paint(Quiet, "│"), text.Plain(strings.TrimSuffix(line, "\n")))
	}
}
