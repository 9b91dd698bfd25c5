package tracker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"ralph/internal/text"
)

// An Error is a request that the server refused, or did not answer.
type Error struct {
	Host    string
	Status  int // 0 if there was no answer
	Message string
	Limited bool          // the cause is a rate limit
	Wait    time.Duration // how long the server asks us to wait
}

func (e *Error) Error() string {
	switch {
	case e.Status == 0:
		return fmt.Sprintf("%s cannot be reached: %s", e.Host, e.Message)
	case e.Limited:
		return fmt.Sprintf("the rate limit of %s is used up: %s", e.Host, e.Message)
	}
	return fmt.Sprintf("%s answered %d: %s", e.Host, e.Status, e.Message)
}

// Status returns the HTTP status of a refusal, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok && !e.Limited {
		return e.Status
	}
	return 0
}

// Gone reports whether err is a 404 or a 410. Servers also answer so for what the token may not see.
func Gone(err error) bool {
	return Status(err) == http.StatusNotFound || Status(err) == http.StatusGone
}

// Outage reports whether the server is down or rate-limits us, and how long it asks us to wait.
func Outage(err error) (wait time.Duration, ok bool) {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return 0, false
	}
	return e.Wait, e.Limited || e.Status == 0 || e.Status >= http.StatusBadGateway
}

// Limited reports whether a rate limit has refused the request.
func Limited(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Limited
}

// unlessGone returns nil if err is Gone, and else err.
func unlessGone(err error) error {
	if Gone(err) {
		return nil
	}
	return err
}

// refusal returns the error for a response with a failure status.
func refusal(host string, status int, h http.Header, body []byte) *Error {
	var said struct{ Message, Error, Errors json.RawMessage }
	_ = json.Unmarshal(body, &said) // a proxy may answer with HTML
	message := string(said.Message) + string(said.Error)
	_ = json.Unmarshal([]byte(message), &message) // GitLab's may be a list or a table
	if details := string(said.Errors); strings.HasPrefix(details, "[{") {
		message += " " + details
	}
	e := &Error{Host: host, Status: status, Message: cmp.Or(text.OneLine(message, 300), http.StatusText(status))}

	spent := cmp.Or(h.Get("X-RateLimit-Remaining"), h.Get("RateLimit-Remaining")) == "0"
	if seconds, err := strconv.Atoi(h.Get("Retry-After")); err == nil {
		e.Wait = time.Duration(seconds) * time.Second
	} else if reset, err := strconv.ParseInt(cmp.Or(h.Get("X-RateLimit-Reset"), h.Get("RateLimit-Reset")), 10, 64); err == nil && spent {
		e.Wait = time.Unix(reset, 0).Sub(serverTime(h))
	}
	e.Limited = status == http.StatusTooManyRequests ||
		status == http.StatusForbidden && (spent || e.Wait > 0 || strings.Contains(e.Message, "rate limit"))
	return e
}

// serverTime returns the time in a response's Date header, or else the local time.
func serverTime(h http.Header) time.Time {
	if t, err := http.ParseTime(h.Get("Date")); err == nil {
		return t
	}
	return time.Now()
}

// Late returns the error for a request that timed out.
func Late(timeout time.Duration) error {
	return fmt.Errorf("no answer in time (the timeout is %s)", timeout)
}
