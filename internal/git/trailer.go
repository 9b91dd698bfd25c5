package git

import "strings"

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return strings.TrimSpace(subject)
}

// Trailer returns one trailer, with no newline at its end. Further lines of the
// value are indented. A blank one would end the trailers, so it is written as a
// dot, and a line of dots gets one more.
func Trailer(key, value string) string {
	lines := strings.Split(value, "\n")
	for i := 1; i < len(lines); i++ {
		if onlyDots(lines[i]) {
			lines[i] = "." + lines[i]
		}
	}
	return key + ": " + strings.Join(lines, "\n ")
}

// Trailers returns the values of key in the message's last paragraph, as they were given to Trailer.
func (c Commit) Trailers(key string) []string {
	message := strings.TrimRight(c.Message, "\n")
	start := strings.LastIndex(message, "\n\n")
	if start < 0 {
		return nil
	}
	var values []string
	lines := strings.Split(message[start+2:], "\n")
	for i, line := range lines {
		name, first, ok := strings.Cut(line, ":")
		if !ok || !strings.EqualFold(name, key) {
			continue
		}
		value := []string{strings.TrimPrefix(first, " ")}
		for _, line := range lines[i+1:] {
			if line[0] != ' ' && line[0] != '\t' {
				break
			}
			if line = line[1:]; onlyDots(line) {
				line = strings.TrimPrefix(line, ".")
			}
			value = append(value, line)
		}
		values = append(values, strings.Join(value, "\n"))
	}
	return values
}

func onlyDots(line string) bool { return strings.TrimSpace(strings.TrimLeft(line, ".")) == "" }
