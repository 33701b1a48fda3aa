# A Rust toolchain with a single-node YDB beside it:
#   docker compose -f .devcontainer/docker-compose.yml run --rm dev cargo xtask tck --backend ydb
services:
  dev:
    build: .
    command: sleep infinity
    working_dir: /workspace
    environment:
      YDB_ENDPOINT: grpc://ydb:2136
      YDB_DATABASE: /local
      # Keeps the container's builds apart from the host's.
      CARGO_TARGET_DIR: /cargo-target
    volumes:
      - ..:/workspace
      - cargo-target:/cargo-target
    depends_on:
      ydb:
        condition: service_healthy

  ydb:
    image: ydbplatform/local-ydb:latest
    platform: linux/amd64
    # Discovery hands this name to clients, so it must resolve in the dev container.
    hostname: ydb
    environment:
      GRPC_PORT: "2136"
      MON_PORT: "8765"
      YDB_USE_IN_MEMORY_PDISKS: "true"
    healthcheck:
      test: ["CMD", "/ydb", "--endpoint", "grpc://localhost:2136", "--database", "/local", "scheme", "ls"]
      interval: 5s
      retries: 40

volumes:
  cargo-target:
