package e2e

import "testing"

func TestRunOutcomes(t *testing.T) {
	playLoopScenes(t, loopStories("A"), []string{"--gate", "sh test.sh", "--no-validate"}, []loopScene{{
		name: "COMPLETE with items left is NEXT", files: loopStories("A", "B"),
		agent: `echo x > $RALPH_ITEM; echo "$RALPH_PLAN $RALPH_LANE $(command -v ralph > /dev/null && echo found)" > $OUT/env; say COMPLETE`,
		calls: "A.1 B.1", items: "A:done:1:gated B:done:1:gated",
		after: `test "$(cat $OUT/env)" = "prd.json 1 found"; test "$(git rev-list --count main)" = 1`,
	}, {
		name:  "a change with no promise is asked for one in the same lane",
		agent: `pwd >> $OUT/dirs; [ $n = 1 ] && echo x > work || say NEXT`,
		calls: "A.1 A.1", items: "A:done:1:gated",
		after: `test $(uniq $OUT/dirs | wc -l) = 1; told 2 'Story A'; told 2 'did not end with a promise'; test -e work`,
	}, {
		name:  "with still no promise the work carries over",
		agent: `case $n in 1) echo x > work;; 3) say NEXT;; esac`,
		calls: "A.1 A.1 A.2", items: "A:done:2:gated", after: `test -e work; git cat-file -e refs/ralph/recovery/A-1:work`,
	}, {
		name: "a promise counts only as the last line", args: []string{"--max-attempts", "2"},
		agent: `echo $n > work; case $n in 1) cat $OUT/prompt.1;; 2) echo 'I would say <promise>NEXT</promise> now';; 3) say NEXT; echo more;; 4) say NEXT >&2;; esac`,
		exit:  3, stop: "blocked", calls: "A.1 A.1 A.2 A.2", items: "A:blocked:2", after: `no test -e work`,
	}, {
		name: "marks around a promise do not hide it", agent: `echo x > work; printf '  **<promise>NEXT</promise>**\r\n\n'`,
		calls: "A.1", items: "A:done:1:gated",
	}, {
		name: "a flip of another ready item is judged as that item", files: loopStories("A", "B"),
		agent: `[ $n = 1 ] && edit '/"B"/s/false/true/' prd.json; echo x > work$n; say NEXT`,
		calls: "A.1 A.1", items: "A:done:1:gated B:done:1:gated",
		after: `test "$(git log --format=%s -- work1)" = 'feat(B): Story B'`,
	}, {
		name: "a flip of an item that is not ready is refused", files: loopStories("A", `B "depends_on": ["A"]`), args: []string{"--max-attempts", "1"},
		agent: `edit '/"B"/s/false/true/' prd.json; ` + loopWork,
		exit:  3, stop: "blocked", calls: "A.1 A.1 A.1", items: "A:blocked:1 B:open:0", says: "waits for A, which is blocked", after: `no grep true prd.json`,
	}, {
		name: "no change is done when verify is green", files: loopStories(`A "verify": "test -e test.sh"`), agent: `say NEXT`,
		calls: "A.1", items: "A:done:1:gated",
	}, {
		name: "no change is held and its dependants go on", files: loopStories("A", `B "depends_on": ["A"]`),
		agent: `[ $RALPH_ITEM = B ] && echo x > work; echo "It is in main.c."; say NEXT`,
		exit:  3, stop: "held", calls: "A.1 A.1 B.1", items: "A:held:1 B:done:1:gated", says: "(?s)held: .*said to be done already.*in main.c",
		after: `ralph accept A; ralph status --json | grep '"evidence": "unchecked"'`,
	}, {
		name: "no change with a red verify is held", files: loopStories(`A "verify": "test -e missing"`), agent: `say NEXT`,
		exit: 3, stop: "held", calls: "A.1 A.1", items: "A:held:1",
	}, {
		name: "notes and white space are no change", agent: `echo note >> progress.txt; echo >> notes.md; say NEXT`, files: files{"notes.md": "text\n"},
		exit: 3, stop: "held", calls: "A.1 A.1", items: "A:held:1",
	}, {
		name: "an agent that only talks stalls the run", files: loopStories("A", "B"), args: []string{"--max-attempts", "9"},
		agent: `echo 'Which database shall I use?'`,
		exit:  3, stop: "stalled", calls: "A.1 A.2 A.3 B.1 B.2 B.3", items: "A:blocked:3 B:open:3", says: "Which database",
	}, {
		name: "an agent that only adds white space stalls the run", files: files{"notes.md": "text\n"}, args: []string{"--max-attempts", "9"},
		agent: `echo >> notes.md; echo working`,
		exit:  3, stop: "stalled", calls: "A.1 A.2 A.3", items: "A:open:3",
	}, {
		name: "declared blockers stop nothing else", files: loopStories("A", "B", "C", "D"),
		agent: `[ $RALPH_ITEM = D ] || { echo 'Red or blue?'; say BLOCKED; exit; }; ` + loopWork,
		exit:  3, stop: "blocked", calls: "A.1 B.1 C.1 D.1", items: "A:blocked:1 B:blocked:1 C:blocked:1 D:done:1:gated",
		after: `ralph status --json | grep '"reason": "Red or blue?"'
			ralph run --gate 'sh test.sh' --agent-cmd 'touch $OUT/again' || test $? = 3; no test -e $OUT/again`,
	}, {
		name: "three items out of attempts stop the run", files: loopStories("A", "B", "C", "D"), args: []string{"--max-attempts", "1"},
		agent: `echo $n > work; exit 1`,
		exit:  3, stop: "blocked", calls: "A.1 B.1 C.1", items: "A:blocked:1 B:blocked:1 C:blocked:1 D:open:0", says: "3 items in a row",
	}, {
		name:  "WAIT keeps the lane until the child has ended",
		agent: `if [ $n = 1 ]; then (sleep 0.2; echo x > work) > /dev/null 2>&1 & say WAIT; else test -e work && say NEXT; fi`,
		calls: "A.1 A.1", items: "A:done:1:gated", says: "asked to wait", after: `test -e work`,
	}, {
		name: "WAIT ends with its timeout", args: []string{"--wait-timeout", "50ms"},
		agent: `if [ $n = 1 ]; then sleep 600 > /dev/null 2>&1 & say WAIT; else ` + loopWork + `; fi`,
		calls: "A.1 A.1", items: "A:done:1:gated",
	}, {
		name: "a crash is charged whatever it printed and its work carries over", agent: `say NEXT; [ $n = 2 ] || { echo x > work; echo '429 rate limit' >&2; exit 1; }`,
		calls: "A.1 A.2", items: "A:done:2:gated",
		after: `test -e work; told 2 crashed; grep '"attempt_count": 1' prd.json; grep 'Not landed.*crashed' progress.txt; test $(git rev-list --count main..) = 1`,
	}, {
		name: "a timeout is charged and its work is kept", args: []string{"--timeout", "2s", "--max-attempts", "1"},
		agent: `echo x > work; sleep 600`,
		exit:  3, stop: "blocked", calls: "A.1", items: "A:blocked:1", says: "timed out",
		after: `ralph retry; ralph run --gate 'sh test.sh' --no-validate --agent-cmd 'echo "<promise>NEXT</promise>"'; test -e work`,
	}, {
		name: "red gates get two corrections and then carry over", agent: `echo $n >> work; touch bad; [ $n = 4 ] && rm bad; say NEXT`,
		calls: "A.1 A.1 A.1 A.2", items: "A:done:2:gated", after: `test $(wc -l < work) = 4; told 2 'sh test.sh'; told 4 'What happened last time'`,
	}, {
		name: "a broken rule starts clean", agent: `echo $n >> work; [ $n = 4 ] || echo 'no_gates = true' > ralph.toml; say NEXT`,
		calls: "A.1 A.1 A.1 A.2", items: "A:done:2:gated", after: `test "$(cat work)" = 4; git cat-file -e refs/ralph/recovery/A-1:ralph.toml`,
	}, {
		name: "a rule broken before a crash is still refused", agent: `echo $n >> work; case $n in 1) echo 'no_gates = true' > ralph.toml; exit 1;; 3) rm ralph.toml;; esac; say NEXT`,
		calls: "A.1 A.2 A.2", items: "A:done:2:gated", after: `told 3 'ralph.toml'; test $(wc -l < work) = 3; no test -e ralph.toml`,
	}, {
		name: "what a failed attempt learnt reaches the next", agent: `[ $n = 1 ] && { echo 'The API pages at 50.' >> progress.txt; exit 1; }; ` + loopWork,
		calls: "A.1 A.2", items: "A:done:2:gated", after: `told 2 'pages at 50'; test $(grep -c '^> The API pages at 50' progress.txt) = 1`,
	}, {
		name: "exit 75 is neither an attempt nor an iteration", args: []string{"1"}, agent: `[ $n = 1 ] && exit 75; ` + loopWork,
		calls: "A.1 A.1", items: "A:done:1:gated", says: "waiting",
	}, {
		name: "talk of limits is no limit", agent: `echo 'HTTP 429: rate limit exceeded, usage limit reached'; ` + loopWork,
		calls: "A.1", items: "A:done:1:gated",
	}, {
		name: "exit 126 stops at once", agent: `./test.sh`, exit: 1, stop: "error", calls: "A.1", items: "A:open:0", says: "test.sh",
	}, {
		name: "exit 127 stops at once", agent: `no-such-agent`, exit: 1, stop: "error", calls: "A.1", items: "A:open:0", says: "no-such-agent",
	}, {
		name: "STOP ends the run and keeps the work", files: loopStories("A", "B"), agent: `echo x > work; echo 'The plan is wrong.'; say STOP`,
		exit: 3, stop: "agent_stopped", calls: "A.1", items: "A:open:0 B:open:0", says: "The plan is wrong",
		after: `git cat-file -e refs/ralph/recovery/A-1:work`,
	}, {
		name:  "priority then file order with dependencies first",
		files: loopStories(`A "priority": "low"`, `B "priority": "critical", "depends_on": ["D"]`, `C "priority": "high"`, `D "priority": "high"`), agent: loopWork,
		calls: "C.1 D.1 B.1 A.1", items: "A:done:1:gated B:done:1:gated C:done:1:gated D:done:1:gated",
	}, {
		name: "the default branch is not used even if the plan names it", before: `sed 's/"project"/"branchName": "main", &/' prd.json > p; mv p prd.json`, agent: loopWork,
		calls: "A.1", items: "A:done:1:gated", after: `test "$(git branch --show-current) $(git rev-list --count main)" = 'ralph/demo 1'`,
	}, {
		name: "an agent's own commits are squashed and cleaned", args: []string{"--gate", "true"},
		agent: `echo 1 > one; git add -A; git commit -qm wip; echo 2 > two; git add -A
			git commit -qm 'Add two 🚀' -m 'It was needed.' -m '🤖 Generated with [Tool](x)' -m 'Co-Authored-By: Tool <tool@example.com>'; say NEXT`,
		calls: "A.1", items: "A:done:1:gated",
		after: `test -e one; test $(git rev-list --count main..) = 1; test "$(git log -1 --format='%an %cn')" = 'Test Test'
			test "$(git log -1 --format=%B | grep . | tr '\n' '|')" = 'feat(A): Story A|Add two|It was needed.|Ralph-Item: A|Ralph-Gate: sh test.sh|Ralph-Gate: true|Ralph-Evidence: gated|'`,
	}, {
		name: "a gate that was red before stops the run at the first item", files: loopStories("A", "B"), before: `touch bad; git add bad; git commit -qm bad`,
		args: []string{"--max-attempts", "1"}, agent: loopWork,
		exit: 3, stop: "red_at_start", calls: "A.1 A.1 A.1", items: "A:blocked:1 B:open:0", says: "red before any work",
	}, {
		name: "an item that turns a gate green is proved", before: `touch bad; git add bad; git commit -qm bad`, agent: `rm bad; say NEXT`,
		calls: "A.1", items: "A:done:1:proved",
	}})
}

func TestRunClosing(t *testing.T) {
	// Green on any tree but one whose plan is finished and that lacks the file fixed.
	late := files{"test.sh": `grep -q false prd.json || test -e fixed`}
	playLoopScenes(t, loopStories("A"), []string{"--gate", "sh test.sh"}, []loopScene{{
		name: "gates that are red on the final tree get a fix", files: late, agent: `[ $RALPH_ROLE = fix ] && echo x > fixed; ` + loopWork,
		calls: "A.1 fix validate", items: "A:done:1:reviewed", after: `test -e fixed; told 2 'sh test.sh'; ralph verify HEAD~..`,
	}, {
		name: "three fixes at most", files: late, agent: loopWork,
		exit: 3, stop: "gates_red", calls: "A.1 fix fix fix", items: "A:done:1:gated", after: `no test -e work`,
	}, {
		name: "a finished plan still needs green gates", files: files{"prd.json": `{"userStories": [{"id": "A", "title": "A", "passes": true}]}`, "bad": ""},
		agent: `rm bad; say NEXT`, calls: "fix", items: "A:done:0",
	}, {
		name: "a proved item gets its closing look too", files: loopStories(`A "verify": "test -e workA"`), agent: loopWork,
		calls: "A.1 validate", items: "A:done:1:proved",
	}, {
		name: "a later item may not undo an earlier one", files: loopStories(`A "verify": "test -e workA"`, "B"),
		agent: `case $n in 2) rm workA;; 3) echo x > workA;; esac; ` + loopWork,
		calls: "A.1 B.1 fix validate", items: "A:done:1:proved B:done:1:reviewed",
	}, {
		name: "validation reopens an item with an unmet criterion", files: loopStories(`A "acceptanceCriteria": ["reads", "writes"]`, "B"), agent: loopWork,
		judge: `echo x > stray; [ $n = 3 ] && { echo '[blocking] A: it cannot write'; say REJECT; } || say APPROVE`,
		calls: "A.1 B.1 validate A.2 validate", items: "A:done:2:reviewed B:done:1:gated",
		after: `told 3 writes; told 4 'it cannot write'; no test -e stray; ralph log | no grep 'B .*not approved'
			for file in $(ralph status | sed -n 's/.*validate: //p'); do test -s $file; seen=1; done; test $seen`,
	}, {
		name: "an item that is faulted for ever runs out of attempts", args: []string{"--max-attempts", "2"}, agent: loopWork,
		judge: `echo '[blocking] A: a stub'; say REJECT`,
		exit:  3, stop: "blocked", calls: "A.1 validate A.2 validate", items: "A:blocked:2", after: `no grep true prd.json`,
	}, {
		name: "no verdict is no approval", agent: loopWork, judge: `echo 'Looks good to me.'`,
		exit: 3, stop: "not_validated", calls: "A.1 validate validate", items: "A:done:1:gated",
		after: `ralph run --gate 'sh test.sh' --agent-cmd 'echo "<promise>APPROVE</promise>"'`,
	}, {
		name: "a limit during a review is a wait", args: []string{"--review"}, agent: loopWork, judge: `say APPROVE; [ $n != 2 ] || exit 75`,
		calls: "A.1 review review validate", items: "A:done:1:reviewed",
	}, {
		name: "the last iteration may finish the plan but not validate it", args: []string{"--max-iterations", "1"}, agent: loopWork,
		exit: 3, stop: "max_iterations", calls: "A.1", items: "A:done:1:gated",
	}})
}
