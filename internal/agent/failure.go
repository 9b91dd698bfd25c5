package agent

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ralph/internal/text"
)

// A failure is an error that a CLI reported in an event of its own. Nothing
// that a model or a tool wrote ever becomes one.
type failure struct {
	message string
	code    string // the CLI's or the provider's name for it, or its raw response
	status  int    // HTTP; 0 if the event gives none apart from its message
}

func (f failure) String() string { return f.message + "\n" + f.code }

// A cause is recognised by an HTTP status or by its wording.
type cause struct {
	end      End
	statuses []int
	wording  *regexp.Regexp
}

// causes are tried in order. No credit comes before limits since it is sent as
// a 429 too, and must never be waited for.
var causes = sync.OnceValue(func() []cause {
	words := func(patterns ...string) *regexp.Regexp {
		return regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))
	}
	return []cause{
		{Overflowed, []int{413}, words(`prompt.{1,6}too.long`, `context.?(window|length|overflow)`, `input token count`)},
		{Unavailable, []int{402}, words(`credit balance`, `billing_error`, `insufficient.(quota|credit|funds|balance)`,
			`quota exceeded\. check your plan`, `out of credits`)},
		{Limited, []int{429}, words(`(usage|rate).?limit`, `daily quota`, `resource.{1,10}exhausted`, `too many requests`)},
		{Overloaded, []int{408, 500, 502, 503, 504, 529}, words(`overloaded`, `at capacity`, `high demand`)},
		{Unavailable, []int{401, 403, 404}, words(`authenticat`, `unauthorized`, `api.?key`, `\b(log|logged|sign) ?in\b`,
			`missing environment variable`, `(unknown|invalid|unsupported) model`,
			`model.{0,80}(not.?found|not supported|not available|not exist)`)},
		{Overloaded, nil, words(`server.error`, `connection (error|failed|refused|reset|closed)`, `cannot connect`,
			`fetch failed`, `stream disconnected`, `timed out`, `\bE(CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN)\b`, `empty response`)},
	}
})

var statusInText = text.Pattern(`(?:^|status:? |HTTP |"code": ?)([45]\d\d)\b`)

// classify says how a failure ends a turn.
func (f failure) classify() End {
	said := f.String()
	if m := statusInText().FindStringSubmatch(said); m != nil && f.status < 400 {
		f.status, _ = strconv.Atoi(m[1])
	}
	for _, c := range causes() {
		if slices.Contains(c.statuses, f.status) || c.wording.MatchString(said) {
			return c.end
		}
	}
	return Crashed
}

// statedReset reads when a limit lifts from an error's text. It returns the
// zero time if the text names no moment after now.
func statedReset(said string, now time.Time) time.Time {
	var reset time.Time
	if m := regexp.MustCompile(`"resets_at": ?(\d+)`).FindStringSubmatch(said); m != nil {
		seconds, _ := strconv.ParseInt(m[1], 10, 64)
		reset = time.Unix(seconds, 0)
	} else if m := regexp.MustCompile(`(?i)again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`).FindStringSubmatch(said); m != nil {
		day := m[1] + m[2]
		if day == "" {
			day = now.Format("Jan 2, 2006")
		}
		reset, _ = time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+m[3], now.Location())
		reset = reset.Add(time.Minute) // its seconds were cut off
	} else if m := regexp.MustCompile(`(?i)(?:again|retry|resets?) (?:in|after) ~?((?:[\d.]+ ?[a-z]+[, ]*)+)`).FindStringSubmatch(said); m != nil {
		reset = now.Add(duration(m[1]))
	}
	if !reset.After(now) {
		return time.Time{}
	}
	return reset
}

// duration reads spans such as "2h3m", "34.5s" and "1 day, 5 minutes".
func duration(span string) (total time.Duration) {
	units := map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	for _, m := range regexp.MustCompile(`([\d.]+) ?(ms|[smhd])`).FindAllStringSubmatch(strings.ToLower(span), -1) {
		n, _ := strconv.ParseFloat(m[1], 64)
		total += time.Duration(n * float64(units[m[2]]))
	}
	return total
}
