FROM rust:1

# Maven fetches TinkerPop's Gherkin suite, and Python runs the driver tests.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends maven python3-venv \
    && rm -rf /var/lib/apt/lists/*
