version: 2
project_name: ralph

before:
  hooks:
    - mkdir -p build/completions
    - go run ./internal/reference -man build/ralph.1
    - gzip -9nf build/ralph.1
    - sh -ec 'for shell in bash zsh fish; do go run ./cmd/ralph completion $shell >build/completions/ralph.$shell; done'

builds:
  - &build
    id: ralph
    main: ./cmd/ralph
    binary: ralph
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X ralph/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: ralph-fleet
    main: ./cmd/ralph-fleet
    binary: ralph-fleet

archives:
  - id: ralph
    ids: [ralph]
    files:
      - LICENSE
      - README*
      - {src: build/ralph.1.gz, dst: man, strip_parent: true}
      - {src: build/completions/*, dst: completions, strip_parent: true}
  - id: ralph-fleet
    ids: [ralph-fleet]
    name_template: "ralph-fleet_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]

nfpms:
  - ids: [ralph]
    formats: [deb]
    maintainer: The ralph authors
    description: Run coding agents through a plan, and keep only verified work
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.39)"]
    contents:
      - {src: build/ralph.1.gz, dst: /usr/share/man/man1/ralph.1.gz}
      - {src: build/completions/ralph.bash, dst: /usr/share/bash-completion/completions/ralph}
      - {src: build/completions/ralph.zsh, dst: /usr/share/zsh/vendor-completions/_ralph}
      - {src: build/completions/ralph.fish, dst: /usr/share/fish/vendor_completions.d/ralph.fish}
      - {src: LICENSE, dst: /usr/share/doc/ralph/copyright}

changelog:
  disable: true
