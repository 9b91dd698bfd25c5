package git

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/proc"
)

func TestCommitsReadBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	tree := f.tree("", "a", "1")
	first := must(f.repo.Commit(t.Context(), tree, "", "First\n\n# kept\x00"))
	second := must(f.repo.Scratch(t.Context(), tree, first, "Second"))
	side := must(f.repo.Scratch(t.Context(), tree, first, "Side"))
	merge := ID(f.Git("commit-tree", "-m", "Merge", "-p", string(second), "-p", string(side), string(tree)))
	log := must(f.repo.Log(t.Context(), string(merge)))
	same(t, log, []Commit{
		{first, tree, nil, "First\n\n# kept\uFFFD\n", "test@example.invalid"},
		{second, tree, []ID{first}, "Second\n", "ralph@ralph.invalid"},
		{merge, tree, []ID{second, side}, "Merge\n", "test@example.invalid"},
	})
	same(t, log[0].Subject(), "First")
	same(t, must(f.repo.IsAncestor(t.Context(), side, merge)), true)
	same(t, must(f.repo.IsAncestor(t.Context(), side, second)), false)
	f.Git("fsck", "--strict")
}

func TestAnyValueStaysOneTrailer(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	line := rapid.SampledFrom([]string{"", " ", "\t", "\r", ".", ".. ", "./run", "text", "  indented", "Key: forged", "# comment", "---"})
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(line, 1, 6).Draw(t, "lines"), "\n")
		message := "Subject\n\nKey: in the body\n\n" + Trailer("Key", "first") + "\n" + Trailer("Key", value)
		id := must(f.repo.Scratch(t.Context(), "", "", message))
		same(t, must(f.repo.ReadCommit(t.Context(), id)).Trailers("key"), []string{"first", value})
		same(t, f.Git("show", "--format=%(trailers:keyonly,separator=%x2C)", string(id)), "Key,Key")
	})
}

func TestMissingIdentityNamesTheFix(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	f := newFixture(t)
	f.Git("config", "user.useConfigOnly", "true")
	failsWith(t, f.repo.CheckIdentity(t.Context()), "git config --global user.email")
	must(f.repo.Scratch(t.Context(), "", "", "needs none"))
}

func TestLandingsAreSignedAndScratchIsNot(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("signing needs ssh-keygen")
	}
	f := newFixture(t)
	key := f.Path(".git/key")
	f.Git("config", "commit.gpgSign", "yes")
	f.Git("config", "gpg.format", "ssh")
	f.Git("config", "user.signingKey", key)
	f.Git("config", "gpg.ssh.allowedSignersFile", f.Path(".git/signers"))
	failsWith(t, f.repo.CheckIdentity(t.Context()), "commits cannot be signed")
	_, err := f.repo.Commit(t.Context(), "", "", "Unsigned")
	failsWith(t, err, "commits cannot be signed")

	succeed(t, proc.Run(t.Context(), proc.Command{Argv: []string{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}}))
	f.Write(".git/signers", "test@example.invalid "+f.Read(".git/key.pub"))
	succeed(t, f.repo.CheckIdentity(t.Context()))
	signed := must(f.repo.Commit(t.Context(), "", "", "Signed"))
	same(t, f.Git("show", "--format=%G?", string(signed)), "G")
	same(t, must(f.repo.ReadCommit(t.Context(), signed)).Message, "Signed\n")
	same(t, f.Git("show", "--format=%G?", string(f.child(""))), "N")
}
