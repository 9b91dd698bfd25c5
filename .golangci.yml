version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        processes:
          deny: [{pkg: os/exec, desc: only proc starts a process}]
          files: [$all, "!$test", "!**/internal/{proc,mockmodel}/**"]
        temporal:
          deny: [{pkg: go.temporal.io, desc: it would slow every start of ralph}]
          files: [$all, "!**/internal/fleet/**"]
formatters:
  enable: [gofmt]
