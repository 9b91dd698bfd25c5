package report

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// listenAddress returns where to listen, or refuses. It resolves no name.
func listenAddress(addr string) (string, error) {
	host, port, err := net.SplitHostPort(cmp.Or(addr, "localhost:0"))
	if err != nil || !isLoopback(host) {
		return "", fmt.Errorf("%q is not a loopback address with a port: use one such as 127.0.0.1:7777, and an SSH tunnel from another machine", addr)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// guard passes only the page's own requests to next, with the token stripped from the path.
//
// The token is not a cookie, because browsers send cookies to every port of a host. The Host header must be a loopback
// name, which prevents DNS rebinding. Its port may be any, so that a tunnel works.
func guard(token string, next http.Handler) http.Handler {
	next = http.StripPrefix("/"+token, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy()+"; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		given, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		origin := r.Header.Get("Origin")
		switch {
		case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "this page is served to loopback names only", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || r.Method != http.MethodGet):
			http.Error(w, "this request did not come from the page", http.StatusForbidden)
		case !slash || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			http.Error(w, "open the whole address that `ralph serve` printed", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
