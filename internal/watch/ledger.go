package watch

import (
	"fmt"
	"sync"
	"time"

	"ralph/internal/config"
	"ralph/internal/journal"
)

const cent = 0.01

// spent is what agents have used. The cost is 0 where it is not known.
type spent struct {
	Turns int     `json:"turns,omitempty"`
	Cost  float64 `json:"usd,omitempty"`
}

func (s spent) plus(t spent) spent  { return spent{s.Turns + t.Turns, s.Cost + t.Cost} }
func (s spent) minus(t spent) spent { return spent{s.Turns - t.Turns, s.Cost - t.Cost} }

func spentBy(s *journal.State) spent { return spent{s.Turns, s.Usage.Cost} }

// today returns when the day began, in UTC.
func today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

// A spentError means that no turn may start until tomorrow.
type spentError struct{ limit string }

func (e *spentError) Error() string {
	return "the day's " + e.limit + " is used up, until midnight UTC"
}

// A ledger keeps the day's spending within its limits. It is safe for concurrent use.
type ledger struct {
	file  string
	limit spent

	mu     sync.Mutex
	Day    time.Time     `json:"day"`
	Issues map[int]spent `json:"issues"`
}

func openLedger(h home, c config.Tracker) *ledger {
	l := &ledger{file: h.path("ledger.json"), limit: spent{c.DailyTurns, c.DailyCost}}
	_ = load(l.file, l) // the tracker's comments have most of it too
	return l
}

// lock locks the ledger, and resets it if a new day has begun.
func (l *ledger) lock() (unlock func()) {
	if l.mu.Lock(); !l.Day.Equal(today()) || l.Issues == nil {
		l.Day, l.Issues = today(), map[int]spent{}
	}
	return l.mu.Unlock
}

// check returns a *spentError if no turn may start.
func (l *ledger) check() error {
	defer l.lock()()
	return l.exceeded()
}

func (l *ledger) exceeded() error {
	var sum spent
	for _, s := range l.Issues {
		sum = sum.plus(s)
	}
	switch {
	case sum.Turns >= l.limit.Turns:
		return &spentError{fmt.Sprintf("daily_turns of %d", l.limit.Turns)}
	case l.limit.Cost > 0 && sum.Cost >= l.limit.Cost:
		return &spentError{fmt.Sprintf("daily_cost of $%.2f", l.limit.Cost)}
	}
	return nil
}

// charge books an event of an issue's run. An error means that the run must stop before its next turn.
func (l *ledger) charge(number int, e journal.Event) error {
	var used spent
	switch {
	case e.Type == journal.TurnStarted:
		used.Turns = 1
	case e.Type == journal.TurnEnded && e.Reply != nil && e.Reply.Free: // it hit the provider's limit, so the turn is refunded
		used = spent{-1, e.Reply.Usage.Cost}
	case e.Type == journal.TurnEnded && e.Reply != nil:
		used.Cost = e.Reply.Usage.Cost
	default:
		return nil
	}
	defer l.lock()()
	if err := l.exceeded(); err != nil && used.Turns > 0 {
		return err
	}
	l.Issues[number] = l.Issues[number].plus(used)
	return store(l.file, l)
}

// merge raises an issue's spending to what ralph's comments report for today. A new machine has no other record.
func (l *ledger) merge(number int, told spent) {
	defer l.lock()()
	if known := l.Issues[number]; told != (spent{}) {
		l.Issues[number] = spent{max(known.Turns, told.Turns), max(known.Cost, told.Cost)}
	}
}
