package agent

import (
	"testing"
	"time"
)

func TestFailuresAreToldApart(t *testing.T) {
	for f, want := range map[failure]End{
		{message: `429 {"error":{"code":"insufficient_quota"}}`}:                               Unavailable,
		{message: "You exceeded your current quota, check your billing details.", status: 429}: Limited,
		{message: "The 'x' model is not supported with this account.", status: 400}:            Unavailable,
		{message: "The model is not available right now.", status: 503}:                        Overloaded,
		{message: "Something new went wrong in 429 files."}:                                    Crashed,
	} {
		if got := f.classify(); got != want {
			t.Errorf("%+v: got %s, want %s", f, got, want)
		}
	}
}

func TestStatedReset(t *testing.T) {
	now := time.Date(2027, 1, 2, 6, 0, 0, 0, time.FixedZone("east", 3600))
	for said, in := range map[string]time.Duration{
		"or try again at 7:38 AM.":                 99 * time.Minute,
		"or try again at Jan 3rd, 2027 6:59 PM.":   37 * time.Hour,
		"Try again in 1 day, 2 hours 5 minutes.":   26*time.Hour + 5*time.Minute,
		"Please retry in 34.5s.":                   34500 * time.Millisecond,
		"Please try again in 250ms.":               250 * time.Millisecond,
		"Your quota will reset after 2h3m4s.":      2*time.Hour + 3*time.Minute + 4*time.Second,
		`{"error":{"resets_at":1798869600}}`:       time.Hour,
		"try again at 5:30 AM, which is now past.": 0,
		"Please try again later.":                  0,
	} {
		if got := statedReset(said, now); got.IsZero() != (in == 0) || in != 0 && got.Sub(now) != in {
			t.Errorf("%q: got %v, want %v after %v", said, got, in, now)
		}
	}
}
