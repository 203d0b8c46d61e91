- id: hookcheck
  name: hookcheck
  description: Lint the bundles that the changed files belong to, or that use them.
  entry: hookcheck lint --changed
  language: python
  # Any file or link may be part of a bundle.
  types: []
  # pre-commit names no deleted file, so hookcheck asks git for those.
  always_run: true
  # One process, or a bundle's findings would show once for each batch of files.
  require_serial: true
