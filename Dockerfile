ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY dev .
RUN ./dev deps --build && apt-get install -qq --yes --no-install-recommends dpkg-dev
COPY . .
RUN meson setup build --prefix /usr -Ddebug=false -Dstrip=true \
    && meson install -C build --destdir /staged
# The packages that the binary and its STEP module link with, whatever this release of Debian calls them.
RUN mkdir debian && touch debian/control \
    && dpkg-shlibdeps -O $(find /staged -type f -executable) >substitutions \
    && sed -n 's/^shlibs:Depends=//p' substitutions >/depends

FROM ${BASE}
COPY --from=build /depends /usr/share/facetd/depends
# Open CASCADE's libraries depend on 60 MB of sample models and resources that nothing here reads.
RUN echo 'path-exclude=/usr/share/opencascade/*' >/etc/dpkg/dpkg.cfg.d/facetd \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get satisfy -qq --yes --no-install-recommends \
        "$(cat /usr/share/facetd/depends)" libegl-mesa0 libgl1-mesa-dri libcurl4 ca-certificates \
        'libavif15 | libavif16' \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/facetd --shell /usr/sbin/nologin facetd \
    && install -d -o facetd -g facetd /var/lib/facetd
COPY --from=build /staged/ /
COPY deploy/image/warm-shaders /usr/share/facetd/
RUN /usr/share/facetd/warm-shaders /usr/share/facetd/shaders
COPY deploy/image/launch /usr/local/bin/facetd

# On this address the daemon starts only with FACETD_TOKEN, FACETD_TOKEN_FILE or FACETD_AUTH=none.
ENV FACETD_LISTEN=0.0.0.0:8080 \
    FACETD_DATA_DIR=/var/lib/facetd/store \
    MESA_SHADER_CACHE_DIR=/tmp/shaders
USER 10001:10001
VOLUME /var/lib/facetd
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=60s CMD ["/usr/bin/facetd", "health"]
ENTRYPOINT ["facetd"]
CMD ["serve"]
