FROM rust:slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin firstcome

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin firstcome \
    && install --directory --owner firstcome --group firstcome /data
COPY --from=build /source/target/release/firstcome /usr/local/bin/firstcome

USER 10001
# The default database, sqlite://firstcome.db, is made here.
WORKDIR /data
VOLUME /data
# This address needs FIRSTCOME_ADMIN_KEY.
ENV FIRSTCOME_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["firstcome"]
CMD ["serve"]
