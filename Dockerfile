# Any Debian image with Node 20.20 or later and npm will do.
ARG BASE=docker.io/library/node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /haft
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
# git answers `changes` for a ref. Anyone may write /state, so that the container can run as the files' owner.
RUN apt-get update \
 && apt-get install -y --no-install-recommends git \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -m 1777 /state \
 && install -d -o 1000 -g 1000 /work \
 && ln -s /opt/haft/dist/haft.js /usr/local/bin/haft
COPY --from=build /haft/node_modules /opt/haft/node_modules
COPY --from=build /haft/package.json /haft/LICENSE /opt/haft/
COPY --from=build /haft/dist /opt/haft/dist
ENV HAFT_STATE_DIR=/state/haft
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["haft"]
CMD ["/work"]
