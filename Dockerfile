# docker build --tag yanus .
# docker run --rm --interactive --tty --volume yanus:/data yanus user add users NAME
# docker run --publish 8182:8182 --volume yanus:/data yanus

FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package yanus && mkdir /data

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/yanus /usr/local/bin/yanus
COPY --from=build --chown=nonroot:nonroot /data /data
WORKDIR /data
VOLUME /data
EXPOSE 8182
ENTRYPOINT ["/usr/local/bin/yanus"]
CMD ["serve", "--listen", "0.0.0.0:8182", "--users", "users"]
