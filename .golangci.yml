version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The order is the program's. A test may drive its package with one from higher up.
      - {linters: [depguard], path: _test\.go$, text: "import 'ralph/"}
  settings:
    depguard:
      rules:
        processes:
          deny: [{pkg: os/exec, desc: only proc starts a process}]
          files: [$all, "!$test", "!**/internal/{proc,mockmodel}/**"]
        temporal:
          deny: [{pkg: go.temporal.io, desc: it would slow every start of ralph}]
          files: [$all, "!**/internal/fleet/**"]
        # Imports point down this list: each package is denied to all those after it.
        fleet:    {deny: [pkg: ralph/internal/fleet], files: ["**/internal/{cli,demo,host,swarm,planner,forge,ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        cli:      {deny: [pkg: ralph/internal/cli], files: ["**/internal/{demo,host,swarm,planner,forge,ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        demo:     {deny: [pkg: ralph/internal/demo], files: ["**/internal/{host,swarm,planner,forge,ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        host:     {deny: [pkg: ralph/internal/host], files: ["**/internal/{swarm,planner,forge,ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        swarm:    {deny: [pkg: ralph/internal/swarm], files: ["**/internal/{planner,forge,ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        planner:  {deny: [pkg: ralph/internal/planner], files: ["**/internal/{forge,ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        forge:    {deny: [pkg: ralph/internal/forge], files: ["**/internal/{ui,config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        ui:       {deny: [pkg: ralph/internal/ui], files: ["**/internal/{config,format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        config:   {deny: [pkg: ralph/internal/config], files: ["**/internal/{format,engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        format:   {deny: [pkg: ralph/internal/format], files: ["**/internal/{engine,worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        engine:   {deny: [pkg: ralph/internal/engine], files: ["**/internal/{worker,rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        worker:   {deny: [pkg: ralph/internal/worker], files: ["**/internal/{rules,gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        rules:    {deny: [pkg: ralph/internal/rules], files: ["**/internal/{gate,agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        gate:     {deny: [pkg: ralph/internal/gate], files: ["**/internal/{agent,prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        agent:    {deny: [pkg: ralph/internal/agent], files: ["**/internal/{prompt,lane,journal,workflow,plan,git,proc,text}/**"]}
        prompt:   {deny: [pkg: ralph/internal/prompt], files: ["**/internal/{lane,journal,workflow,plan,git,proc,text}/**"]}
        lane:     {deny: [pkg: ralph/internal/lane], files: ["**/internal/{journal,workflow,plan,git,proc,text}/**"]}
        journal:  {deny: [pkg: ralph/internal/journal], files: ["**/internal/{workflow,plan,git,proc,text}/**"]}
        workflow: {deny: [pkg: ralph/internal/workflow], files: ["**/internal/{plan,git,proc,text}/**"]}
        plan:     {deny: [pkg: ralph/internal/plan], files: ["**/internal/{git,proc,text}/**"]}
        git:      {deny: [pkg: ralph/internal/git], files: ["**/internal/{proc,text}/**"]}
        proc:     {deny: [pkg: ralph/internal/proc], files: ["**/internal/text/**"]}
formatters:
  enable: [gofmt]
