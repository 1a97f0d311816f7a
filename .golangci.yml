version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    staticcheck:
      # ST1005: errors here are sentences that people read.
      checks: [all, -ST1005]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The SDK deprecates roots, sampling and logging, which servers in use still rely on.
      - linters: [staticcheck]
        text: "SA1019: .*(2026-07-28|SEP-)"
formatters:
  enable: [gofmt]
