package git

import "sync"

// The sizes of the blobs that are worth keeping in memory: a small one is as quickly asked of git.
const recentMin, recentMax = 4 << 10, 2 << 20

// recentObjects holds the last few commits that were read and blobs that were written.
// Each item reads the tip, the plan and the progress file several times. The zero value is ready.
type recentObjects struct {
	mu      sync.Mutex
	objects [8]object
	next    int // the place of the oldest
}

// get returns the object with that ID. The caller must not change its data.
func (c *recentObjects) get(id ID) (object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, o := range c.objects {
		if o.id == id && id != "" {
			return o, true
		}
	}
	return object{}, false
}

// put takes the place of the oldest object. The caller must no longer change o's data.
func (c *recentObjects) put(o object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[c.next], c.next = o, (c.next+1)%len(c.objects)
}
