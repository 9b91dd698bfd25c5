package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// A pack is made once this many trees and commits, or this many bytes, have been written since the last.
	batchObjects, batchBytes = 512, 8 << 20
	// finalPackObjects is the size from which a pack is merged no further, which bounds memory and the time of a merge.
	finalPackObjects = 16_000
	// packTries is how many batches in a row may fail before the packer gives up.
	packTries = 3
	// packPrefix starts the names of a Packer's packs.
	packPrefix = "pack-ralph-"
)

// A Packer moves the objects that a Repo writes from loose files into packs, in the
// background. Every item stores the plan and the progress file again; in a pack each
// version costs only its difference from the last. A Repo that writes little gets no pack.
//
// It loses nothing, wherever it is killed and whatever git the user runs beside it:
//   - it takes only loose objects that the Repo wrote, or that those name and are as new;
//   - it removes a loose file, or a pack of its own, only once a newer pack with the same objects is on the disk;
//   - until Close its packs have a .keep file, since `git repack -a -d` would drop what no ref reaches yet.
type Packer struct {
	repo    *Repo
	since   time.Time
	done    chan error
	started atomic.Bool // a pack has been made, so all that is written from now on will be packed too

	mu      sync.Mutex
	written []object // the trees and commits since the last pack; only their IDs and kinds
	bytes   int
	wake    chan struct{} // nil after Close

	packs []ownPack // oldest and largest first; only the packer's goroutine uses them
}

// An ownPack is a pack that a Packer made.
type ownPack struct {
	stem    string   // its path without the extension
	keep    *os.File // its .keep file, which is locked while the packer lives
	objects []string // as pack-objects takes them: an ID, and a name by which to find similar ones
}

// StartPacker packs what r writes from now on, until Close. A Repo has one Packer at a time.
func StartPacker(ctx context.Context, r *Repo) *Packer {
	p := &Packer{repo: r, since: time.Now(), wake: make(chan struct{}, 1), done: make(chan error, 1)}
	r.packer.Store(p)
	wake := p.wake
	go func() {
		err := p.run(ctx, wake)
		r.packer.CompareAndSwap(p, nil)
		for _, pack := range p.packs {
			err = errors.Join(err, pack.release())
		}
		p.done <- err
	}()
	return p
}

// Close packs the rest, if a pack was made at all, and leaves the packs to git gc. After an error
// the packer has stopped early, and later objects are loose.
func (p *Packer) Close() error {
	p.repo.packer.CompareAndSwap(p, nil)
	p.mu.Lock()
	close(p.wake)
	p.wake = nil
	p.mu.Unlock()
	if err := <-p.done; err != nil {
		return fmt.Errorf("pack the run's objects: %w", err)
	}
	return nil
}

// note tells the packer, which may be nil, of an object that was written. A size that is not known is 0.
// A blob only counts: it is found later through its tree, which gives it a name.
func (p *Packer) note(id ID, kind string, size int) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes += size; kind == "blob" {
		return
	}
	if p.written = append(p.written, object{id: id, kind: kind}); p.due() {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *Packer) due() bool { return len(p.written) >= batchObjects || p.bytes >= batchBytes }

// active reports whether p, which may be nil, is sure to pack what is written now.
func (p *Packer) active() bool { return p != nil && p.started.Load() }

// take returns the objects that were written since the last call, if they fill a batch or all is set.
func (p *Packer) take(all bool) (written []object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if all || p.due() {
		written, p.written, p.bytes = p.written, nil, 0
	}
	return written
}

func (p *Packer) run(ctx context.Context, wake <-chan struct{}) error {
	releaseAbandonedPacks(p.dir())
	failures := 0
	for range wake {
		// A batch fails if `git prune` takes one of its objects meanwhile. The rest of it then stays loose.
		if err := p.pack(ctx, p.take(false)); err == nil {
			failures = 0
		} else if failures++; failures == packTries {
			return err
		}
	}
	if !p.active() {
		return nil
	}
	defer p.removeEmptyFolders()
	return p.pack(ctx, p.take(true))
}

// removeEmptyFolders removes the folders of loose objects that hold none any more, as git gc does.
func (p *Packer) removeEmptyFolders() {
	for first := range 256 {
		_ = syscall.Rmdir(filepath.Join(p.repo.objectsDir(), fmt.Sprintf("%02x", first))) // fails unless it is empty
	}
}

func (p *Packer) dir() string { return filepath.Join(p.repo.objectsDir(), "pack") }

// pack writes one pack of the loose objects that written leads to, and of the packer's newest packs.
func (p *Packer) pack(ctx context.Context, written []object) error {
	if len(written) == 0 {
		return nil
	}
	settings, err := p.repo.config(ctx)
	if err != nil || settings.enabled("extensions.preciousobjects") { // no object file may be removed there
		return err
	}
	loose, err := p.findLoose(ctx, written)
	if err != nil || len(loose) == 0 {
		return err
	}
	// Each pack slows every git command a little. Taking in those that are at most twice
	// the size of the new one keeps their number logarithmic.
	objects, stay := slices.Clone(loose), len(p.packs)
	for mayMerge := !hasMultiPackIndex(p.dir()); mayMerge && stay > 0; stay-- {
		older := p.packs[stay-1].objects
		if len(older) > 2*len(objects) || len(older) >= finalPackObjects {
			break
		}
		objects = append(objects, older...)
	}
	made, err := p.writePack(ctx, objects)
	if err != nil {
		return err
	}
	p.started.Store(true)
	for _, old := range p.packs[stay:] {
		err = errors.Join(err, removePack(old.stem), old.keep.Close())
	}
	p.packs = append(p.packs[:stay], made)
	for _, line := range loose {
		id, _, _ := strings.Cut(line, " ")
		_ = os.Remove(p.repo.loosePath(ID(id))) // git gc may have, or will
	}
	return err
}

// findLoose lists, for pack-objects, those of written that are still loose, and the new loose
// objects in their trees. Git wrote those, for a snapshot or a merge.
func (p *Packer) findLoose(ctx context.Context, written []object) (list []string, err error) {
	seen, seenRecords := map[ID]bool{}, map[record]bool{}
	var visit func(id ID, kind, name string, since time.Time) error
	visit = func(id ID, kind, name string, since time.Time) error {
		if seen[id] {
			return nil
		}
		if info, err := os.Lstat(p.repo.loosePath(id)); err != nil || info.ModTime().Before(since) {
			return nil //nolint:nilerr // it is packed already, or not ours
		}
		seen[id], list = true, append(list, string(id)+" "+strings.ReplaceAll(name, "\n", " "))
		if kind != "tree" {
			return nil
		}
		t, err := p.repo.readTree(ctx, id)
		for _, rec := range t {
			if err != nil || seenRecords[rec] {
				continue
			}
			seenRecords[rec] = true
			if e := rec.entry(); e.Mode == Dir {
				err = visit(e.ID, "tree", "", p.since)
			} else if e.Mode != Submodule {
				err = visit(e.ID, "blob", rec.name(), p.since)
			}
		}
		return err
	}
	for _, o := range slices.Backward(written) {
		if err == nil {
			err = visit(o.id, o.kind, "", time.Time{})
		}
	}
	return list, err
}

// writePack has git write a pack in a temporary folder, which git gc removes if we die, and moves
// it among the others once its .keep file is there. It returns when all is on the disk.
func (p *Packer) writePack(ctx context.Context, objects []string) (pack ownPack, err error) {
	temp, err := os.MkdirTemp(p.repo.objectsDir(), "tmp_pack_")
	if err != nil {
		return pack, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	// The versions of a file are neighbours in git's order, so one candidate for a delta is enough.
	name, err := p.repo.bind(call{stdin: strings.Join(objects, "\n") + "\n", args: []string{
		"-c", "pack.packSizeLimit=0", "-c", "core.fsync=pack,pack-metadata",
		"pack-objects", "--quiet", "--window=1", "--threads=1", "--delta-base-offset", filepath.Join(temp, "new"),
	}}).text(ctx)
	if err != nil {
		return pack, err
	}
	// Git names a pack by its content, so two packers could come to share one, and remove it under each other.
	pack = ownPack{stem: filepath.Join(p.dir(), packPrefix+strings.ToLower(rand.Text()[:8])+"-"+name), objects: objects}
	if pack.keep, err = os.OpenFile(pack.stem+".keep", os.O_WRONLY|os.O_CREATE, 0o644); err != nil {
		return pack, err
	}
	_ = syscall.Flock(int(pack.keep.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) // some network disks have no locks
	// Git sees a pack once its index is there.
	for _, extension := range []string{".pack", ".idx"} {
		if err == nil {
			err = os.Rename(filepath.Join(temp, "new-"+name+extension), pack.stem+extension)
		}
	}
	if err == nil {
		err = syncFolder(p.dir())
	}
	if err != nil {
		return pack, errors.Join(err, pack.release())
	}
	return pack, nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// release leaves the pack to git gc.
func (pack ownPack) release() error {
	return errors.Join(os.RemoveAll(pack.stem+".keep"), pack.keep.Close())
}

// releaseAbandonedPacks removes the .keep files that a killed packer left in dir: those that nobody has locked.
func releaseAbandonedPacks(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), packPrefix+"*.keep") // the pattern is well formed
	for _, name := range names {
		if keep, err := os.Open(filepath.Join(dir, name)); err == nil {
			if syscall.Flock(int(keep.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
				_ = os.Remove(keep.Name()) // the next run tries again
			}
			keep.Close()
		}
	}
}

// hasMultiPackIndex reports whether an index over all packs lies in dir. It may name ours, so only git may remove them.
func hasMultiPackIndex(dir string) bool {
	indexes, _ := fs.Glob(os.DirFS(dir), "multi-pack-index*") // the pattern is well formed
	return len(indexes) > 0
}

// removePack removes a pack, given its path without the extension. The index goes before the data.
func removePack(stem string) (err error) {
	for _, extension := range []string{".keep", ".idx", ".pack", ".rev"} {
		err = errors.Join(err, os.RemoveAll(stem+extension))
	}
	return err
}
