package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"
)

// sharedAgent adds a changelog entry, a module with its line in the index, and a local package with npm.
const sharedAgent = `if [ "$RALPH_ROLE" = validate ]; then echo "<promise>APPROVE</promise>"; exit; fi
set -e
echo $RALPH_ITEM >> "$TURNS"
sleep 2
n=item${RALPH_ITEM#ITEM-}
mkdir -p done
echo "exports.$n = require('$n');" > done/$n.js
echo "exports.$n = require('./done/$n').$n;" >> index.js
grep -q Unreleased CHANGELOG.md || printf '\n## Unreleased\n\n' >> CHANGELOG.md
echo "- Add $n" >> CHANGELOG.md
npm install ./packages/$n >&2
echo "<promise>NEXT</promise>"
`

// BenchmarkShared is 16 items on 4 lanes that all add to a changelog, an index, package.json
// and its lock file. Each item needs one turn; the closing validation is not counted.
func BenchmarkShared(b *testing.B) {
	s := newSite(b, 50)
	s.link("node", "node")
	s.link("npm", "npm")
	s.write("../agent", sharedAgent)
	s.env = append(s.env, "TURNS="+s.root+"/turns", "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")
	files := map[string]string{
		"prd.json": prd(items), "CHANGELOG.md": "# Changes\n", "index.js": "'use strict';\n\n", ".gitignore": "node_modules\n",
		"package.json": "{\n  \"name\": \"app\"\n}\n",
	}
	for i := range items {
		name := fmt.Sprintf("item%04d", i+1)
		files["packages/"+name+"/package.json"] = `{"name": "` + name + `", "version": "1.0.0"}`
		files["packages/"+name+"/index.js"] = "module.exports = 1;\n"
	}
	turns := 0
	report(b, func() time.Duration {
		s.restart(files)
		s.sh(`npm install && git add -A && git commit -qm lock && : > "$TURNS"`)
		took := s.time("ralph run -j 4 --allow-path \"$TURNS\" --gate 'node index.js' --agent-cmd 'sh " + s.root + "/agent'")
		s.expectWork(items)
		if got := s.sh(`npm ci >/dev/null; node -p 'Object.keys(require("./index")).length'; grep -c '^- ' CHANGELOG.md; grep -c Unreleased CHANGELOG.md`); got != fmt.Sprintf("%d\n%[1]d\n1", items) {
			b.Fatalf("exports, changelog entries and headings:\n%s", got)
		}
		n, err := strconv.Atoi(s.sh(`grep -c . "$TURNS"`))
		s.check(err)
		turns += n
		return took
	})
	b.ReportMetric(float64(turns)/float64(b.N), "turns/run")
}
