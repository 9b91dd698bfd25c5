package e2e

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
)

// lifeline makes the pipe $OUT/alive, for a script to hold open. The function
// returns once no process holds it any more.
func (p *project) lifeline() (awaitDeath func(who string)) {
	p.t.Helper()
	held := p.namedPipe("alive")
	alive, err := os.Open(held.Name())
	must(p.t, err)
	p.t.Cleanup(func() { _ = alive.Close() })
	return func(who string) {
		p.t.Helper()
		must(p.t, held.Close())
		_ = alive.SetReadDeadline(time.Now().Add(hung)) // macOS has no deadlines on named pipes
		if _, err := alive.Read(make([]byte, 1)); os.IsTimeout(err) {
			p.t.Fatalf("%s is still running", who)
		}
	}
}

// signer stands in for gpg. While $OUT/locked exists it waits, as for a passphrase.
const signer = "#!/bin/sh\n" + pausing + `cat > /dev/null
if [ -e "$OUT/locked" ]; then exec 3> "$OUT/alive"; touch "$OUT/asked"; pause; exit 1; fi
printf '\n[GNUPG:] SIG_CREATED D 1 8 00 1 X\n' >&2
printf '%s\n' '-----BEGIN PGP SIGNATURE-----' '' x '-----END PGP SIGNATURE-----'
`

// signedRun is a run whose agent locks the signer in its first turn, unless $OUT/unlocked exists.
var signedRun = []string{"run", "--gate", "true", "--agent-cmd", agent(`[ -e "$OUT/unlocked" ] || touch "$OUT/locked"; echo turn >> A.txt; next`)}

// launchSigned starts a run whose signer hangs at the first landing, or already at the start.
func launchSigned(t *testing.T, atStart bool, flags ...string) (run *ongoing, awaitDeath func(string)) {
	t.Helper()
	p := newProject(t, files{"prd.json": storyPlan("A")})
	p.write(files{"../signer": signer})
	p.sh(`git config gpg.program "$PWD/../signer"; git config commit.gpgsign true`)
	if atStart {
		p.sh(`touch "$OUT/locked"`)
	}
	awaitDeath = p.lifeline()
	return p.launch(slices.Concat(signedRun, flags)...), awaitDeath
}

// resumeSigned unlocks the signer. The work must then land, signed, from one turn and one attempt.
func (p *project) resumeSigned() {
	p.t.Helper()
	p.sh(`rm "$OUT/locked"; touch "$OUT/unlocked"`)
	p.ralph(0, signedRun...)
	p.holds(`is turn git show HEAD:A.txt
		git cat-file commit HEAD | grep -q '^gpgsig '
		is '' git status --porcelain`)
	if it := p.status().Items[0]; it.State != "done" || it.Attempts != 1 {
		p.t.Errorf("item %+v, want it done in 1 attempt", it)
	}
}

func TestStopEndsAHungSigner(t *testing.T) {
	t.Parallel()
	interrupt := func(o *ongoing) { must(o.t, o.cmd.Process.Signal(syscall.SIGINT)) } // ralph alone, which must end the signer
	for name, c := range map[string]struct {
		atStart bool
		end     func(*ongoing)
		exit    int
	}{
		"SIGINT at the start":     {true, interrupt, 130},
		"SIGINT at a landing":     {false, interrupt, 130},
		"stop --now at a landing": {false, func(o *ongoing) { o.ralph(0, "stop", "--now") }, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, awaitDeath := launchSigned(t, c.atStart)
			run.awaitPause()
			c.end(run)
			run.wait(c.exit)
			awaitDeath("the signer")
			run.resumeSigned()
		})
	}
}

func TestMaxTimeEndsAHungSigner(t *testing.T) {
	t.Parallel()
	for name, atStart := range map[string]bool{"at the start": true, "at a landing": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// On a busy machine the time may be up before the signer is asked. The scene is then set again, with more.
			for limit := 500 * time.Millisecond; limit < hung; limit *= 2 {
				run, awaitDeath := launchSigned(t, atStart, "--max-time", limit.String())
				says(t, run.wait(3), "--max-time")
				awaitDeath("the signer")
				if run.sh(`find "$OUT" -name asked`) != "" {
					run.resumeSigned()
					return
				}
			}
			t.Fatal("the signer was never asked")
		})
	}
}

// The output goes to a pipe that nobody reads, as to a pager that is left open.
func TestStopEndsTheAgentWhileOutputIsBlocked(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A")})
	awaitDeath, output := p.lifeline(), p.namedPipe("output")
	// The shell opens the pipe anew, so that writes to it block.
	run := p.launchCommand(p.command("sh", "-c", `exec ralph "$@" > "$OUT/output"`, "sh",
		"run", "--gate", "true", "--agent-cmd", agent(pausing+`echo work > A.txt; exec 3> "$OUT/alive"; pause`)))
	run.awaitPause()
	fill(t, output.Name())
	p.ralph(0, "steer", "This gives ralph a line to print")
	run.awaitEvent("a line to print")
	p.ralph(0, "stop", "--now")
	awaitDeath("the agent")

	go func() { _, _ = io.Copy(io.Discard, output) }() // until the test closes the pipe
	run.wait(3)
	if s := p.status(); s.StopReason != "stop_requested" || s.Items[0].Attempts != 0 {
		t.Errorf("status %+v, want stop_requested and no attempt charged", s)
	}
	p.holds("is work git show refs/ralph/recovery/A-1:A.txt")
}

// fill writes to a named pipe until it takes no further byte.
func fill(t *testing.T, pipe string) {
	t.Helper()
	fd, err := syscall.Open(pipe, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	for err == nil || errors.Is(err, syscall.EINTR) {
		_, err = syscall.Write(fd, []byte{'\n'})
	}
	if must(t, syscall.Close(fd)); !errors.Is(err, syscall.EAGAIN) {
		t.Fatal(err)
	}
}
