# Runs the conformance suites on a real YDB server, in the devcontainer's own setup.
name: ydb

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tck:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      COMPOSE_FILE: .devcontainer/docker-compose.yml
    steps:
      - uses: actions/checkout@v4
      - run: docker compose run --rm dev cargo xtask tck --backend ydb
      - if: failure()
        run: docker compose logs --tail 200 ydb
