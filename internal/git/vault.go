package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

const (
	// A vault's packs are merged once it has this many, but for those over mergedPackSize.
	vaultPacks     = 32
	mergedPackSize = 4 << 20
)

// A Vault keeps objects that no ref may hold, since `git push --mirror` sends what
// any ref holds. They lie in packs with a .keep file, which git gc leaves alone
// whatever it is told to prune, and git reads them by their IDs like any others.
//
// A vault belongs to one ref, and holds only what that ref lacks. It lasts as long
// as the ref does: see SweepVaults. Its .keep files name the ref, and then what was added.
type Vault struct {
	repo *Repo
	ref  string
}

// VaultOf returns the vault of a ref. Only one goroutine may add to it at a time.
func VaultOf(r *Repo, ref string) Vault { return Vault{r, ref} }

// Keep points the vault's ref at the commit public. If whole is another commit, the vault
// gets it first, so that no crash leaves a ref whose work is missing.
func (v Vault) Keep(ctx context.Context, whole, public ID) error {
	if whole != public {
		if err := v.Add(ctx, whole, public); err != nil {
			return err
		}
	}
	return v.repo.SetRef(ctx, v.ref, public)
}

// Add keeps the objects of the tree or commit id that public does not reach. The caller must make the ref reach public.
func (v Vault) Add(ctx context.Context, id, public ID) error {
	notes := vaultNotes(v.prefix())
	revs := fmt.Sprintf("%s\n^%s\n^%[2]s^{tree}\n", id, public)
	for _, n := range notes {
		if slices.Contains(n.added, string(id)) {
			return nil
		}
		if len(n.added) > 0 {
			revs += "^" + n.added[len(n.added)-1] + "\n"
		}
	}
	_, err := v.pack(ctx, "--revs", revs, []string{string(id)})
	if err == nil && len(notes) >= vaultPacks {
		err = v.merge(ctx, notes)
	}
	if err != nil {
		return fmt.Errorf("keep %s outside the refs: %w", id.Short(), err)
	}
	return nil
}

// prefix starts the path of each of the vault's files.
func (v Vault) prefix() string {
	sum := sha256.Sum256([]byte(v.ref))
	return fmt.Sprintf("%s%x", vaultPrefix(v.repo), sum[:6])
}

func vaultPrefix(r *Repo) string { return filepath.Join(r.objectsDir(), "pack", "ralph-") }

// pack runs pack-objects in a mode on input, writes the .keep file that lists added, and returns their path without the extension.
func (v Vault) pack(ctx context.Context, mode, input string, added []string) (string, error) {
	name, err := v.repo.bind(call{stdin: input, args: []string{
		"-c", "pack.packSizeLimit=0", "pack-objects", "--quiet", "--window=1", "--threads=1", "--compression=1", mode, v.prefix(),
	}}).text(ctx)
	if exited(err, 128+int(syscall.SIGXFSZ)) { // git says nothing then
		err = fmt.Errorf("write a pack: %w", syscall.EFBIG)
	}
	if err != nil {
		return "", err
	}
	stem := v.prefix() + "-" + name
	added = slices.Concat(readNote(stem).added, added) // the same objects give the same name
	return stem, renameio.WriteFile(stem+".keep", []byte(v.ref+"\n"+strings.Join(added, "\n")+"\n"), 0o644, renameio.WithTempDir(filepath.Dir(stem)))
}

// merge replaces the small packs by one, since each pack slows every git command a little.
func (v Vault) merge(ctx context.Context, notes []vaultNote) error {
	var names string
	var added []string
	notes = slices.DeleteFunc(notes, func(n vaultNote) bool {
		info, err := os.Stat(n.stem + ".pack")
		return err != nil || info.Size() > mergedPackSize
	})
	if len(notes) < vaultPacks/2 {
		return nil
	}
	for _, n := range notes {
		names, added = names+filepath.Base(n.stem)+".pack\n", append(added, n.added...)
	}
	merged, err := v.pack(ctx, "--stdin-packs", names, added)
	if err != nil {
		return err
	}
	indexed := hasMultiPackIndex(filepath.Dir(merged))
	for _, n := range notes {
		switch {
		case n.stem == merged:
		case indexed:
			err = errors.Join(err, os.RemoveAll(n.stem+".keep"))
		default:
			err = errors.Join(err, removePack(n.stem))
		}
	}
	return err
}

// SweepVaults gives up the vaults whose refs are gone. Their packs are left for git gc
// to prune, since a branch may have come to rely on an object in one.
func SweepVaults(ctx context.Context, r *Repo) error {
	for _, n := range vaultNotes(vaultPrefix(r)) {
		at, err := r.Resolve(ctx, n.ref)
		if err == nil && at == "" {
			err = os.RemoveAll(n.stem + ".keep")
		}
		if err != nil {
			return fmt.Errorf("give up what was kept for %s: %w", n.ref, err)
		}
	}
	return nil
}

// A vaultNote is the .keep file of one pack.
type vaultNote struct {
	stem, ref string
	added     []string
}

func readNote(stem string) vaultNote {
	ref, added, _ := strings.Cut(readLine(stem+".keep"), "\n")
	return vaultNote{stem, ref, strings.Fields(added)}
}

func vaultNotes(prefix string) (notes []vaultNote) {
	dir := filepath.Dir(prefix)
	names, _ := fs.Glob(os.DirFS(dir), filepath.Base(prefix)+"*.keep") // the pattern is well formed
	for _, name := range names {
		notes = append(notes, readNote(filepath.Join(dir, strings.TrimSuffix(name, ".keep"))))
	}
	return notes
}

// Unreferenced returns the commits that a ref at id would be the first to hold: along
// first parents, oldest first. The checked-out branch does not count if it is at id.
func Unreferenced(ctx context.Context, r *Repo, id ID) (commits []Commit, err error) {
	args := []string{"rev-list", "--first-parent", "--reverse", string(id), "--not"}
	if branch, head, err := r.Head(ctx); err != nil {
		return nil, err
	} else if head == id {
		args = append(args, "--exclude="+branchRefs+branch)
	}
	out, err := r.git(ctx, append(args, "--glob=refs/*", "--")...)
	for id := range strings.FieldsSeq(out) {
		commit, err := r.ReadCommit(ctx, ID(id))
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, err
}

// IsScratch reports whether Scratch made the commit.
func (c Commit) IsScratch() bool { return strings.HasSuffix(scratchIdentity, "<"+c.CommitterEmail+">") }
