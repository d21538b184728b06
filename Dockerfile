# One image for every function. `node dist/<function>.js` runs one, and `node dist/relay.js <function>` its relay.
FROM node:24-alpine AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --ignore-scripts
COPY tsconfig.json ./
COPY shared shared
COPY functions functions
COPY cli cli
RUN npm run build --ignore-scripts

# The official cue, for the application function. Version and checksums are those of cli/cluster/releases.ts.
FROM scratch AS cue-amd64
ADD --checksum=sha256:5d644c1305a2b86504c8dcd2ec829cf5b4999efc2cf51ee375624e0455f774ae \
  https://github.com/cue-lang/cue/releases/download/v0.16.1/cue_v0.16.1_linux_amd64.tar.gz /cue.tar.gz
FROM scratch AS cue-arm64
ADD --checksum=sha256:3cc715a9e969f87b93c4fa34cfaef5388b93e96efa20b248e8ad6826abd25a83 \
  https://github.com/cue-lang/cue/releases/download/v0.16.1/cue_v0.16.1_linux_arm64.tar.gz /cue.tar.gz
FROM cue-${TARGETARCH} AS cue

FROM node:24-alpine
RUN --mount=from=cue,target=/cue tar -xzof /cue/cue.tar.gz -C /usr/local/bin cue && mkdir -p /var/empty && cue version
WORKDIR /app
COPY --from=build /src/dist dist
# A number, since the kubelet cannot check a name against runAsNonRoot.
USER 1000:1000
EXPOSE 8080
