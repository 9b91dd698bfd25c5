package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// A Fault is a way for the service to fail.
type Fault string

// The faults.
const (
	RateLimit    Fault = "rate_limit"
	UsageLimit   Fault = "usage_limit" // it lifts after ResetIn
	NoCredit     Fault = "no_credit"
	Unauthorized Fault = "unauthorized"
	UnknownModel Fault = "unknown_model"
	Overloaded   Fault = "overloaded"
	TooLong      Fault = "too_long"
)

// ResetIn is how long a UsageLimit says that it lasts.
const ResetIn = time.Hour

type apiError struct {
	status        int
	code, message string
}

type wordings struct{ anthropic, openAI, gemini apiError }

func (f Fault) wordings() wordings {
	const quota = "You exceeded your current quota, please check your plan and billing details."
	return map[Fault]wordings{
		RateLimit: {
			apiError{429, "rate_limit_error", "This request would exceed your organization's rate limit."},
			apiError{429, "rate_limit_exceeded", "Rate limit reached for requests."},
			apiError{429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."},
		},
		UsageLimit: {
			apiError{429, "rate_limit_error", "This request would exceed your account's rate limit."},
			apiError{429, "usage_limit_reached", "The usage limit has been reached"},
			apiError{429, "RESOURCE_EXHAUSTED", quota},
		},
		NoCredit: {
			apiError{400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."},
			apiError{429, "insufficient_quota", quota},
			apiError{403, "PERMISSION_DENIED", "This API method requires billing to be enabled."},
		},
		Unauthorized: {
			apiError{401, "authentication_error", "invalid x-api-key"},
			apiError{401, "invalid_api_key", "Incorrect API key provided."},
			apiError{401, "UNAUTHENTICATED", "Request had invalid authentication credentials."},
		},
		UnknownModel: {
			apiError{404, "not_found_error", "model: mock"},
			apiError{404, "model_not_found", "The model `mock` does not exist or you do not have access to it."},
			apiError{404, "NOT_FOUND", "models/mock is not found for API version v1beta."},
		},
		Overloaded: {
			apiError{529, "overloaded_error", "Overloaded"},
			apiError{503, "server_is_overloaded", "The server is overloaded or not ready yet."},
			apiError{503, "UNAVAILABLE", "The model is overloaded. Please try again later."},
		},
		TooLong: {
			apiError{400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"},
			apiError{400, "context_length_exceeded", "Your input exceeds the context window of this model."},
			apiError{400, "INVALID_ARGUMENT", "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."},
		},
	}[f]
}

func refuse(w http.ResponseWriter, status int, template string, values ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, format(template, values...))
}

func failAnthropic(w http.ResponseWriter, f Fault) {
	if f == UsageLimit {
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(time.Now().Add(ResetIn).Unix()))
		w.Header().Set("Retry-After", fmt.Sprint(ResetIn.Seconds()))
	}
	e := f.wordings().anthropic
	refuse(w, e.status, `{"type":"error","error":{"type":%s,"message":%s}}`, e.code, e.message)
}

func failOpenAI(w http.ResponseWriter, f Fault) {
	e, limit := f.wordings().openAI, ""
	if f == UsageLimit {
		limit = format(`,"plan_type":"plus","resets_at":%s`, time.Now().Add(ResetIn).Unix())
	}
	refuse(w, e.status, `{"error":{"type":%s,"code":%[1]s,"message":%s`+limit+`}}`, e.code, e.message)
}

func failResponses(w http.ResponseWriter, f Fault) {
	if e := f.wordings().openAI; f == TooLong { // it comes inside the stream
		send(w, "response.failed", `"response":{"id":"resp_failed","error":{"code":%s,"message":%s}}`, e.code, e.message)
		return
	}
	failOpenAI(w, f)
}

func failGemini(w http.ResponseWriter, f Fault) {
	e, details := f.wordings().gemini, `[]`
	if f == UsageLimit {
		details = `[{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]`
	}
	refuse(w, e.status, `{"error":{"code":%s,"status":%s,"message":%s,"details":%s}}`, e.status, e.code, e.message, json.RawMessage(details))
}
