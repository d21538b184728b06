# One image for every function in functions/. `zeroloop manifests my-function --image <image>` prints its install.
FROM node:24-alpine AS build
WORKDIR /src
COPY package.json package-lock.json ./
COPY vendor vendor
RUN npm ci --omit=dev --ignore-scripts
COPY . .
RUN npm run build

FROM node:24-alpine
WORKDIR /app
COPY --from=build /src/dist dist
# A number, since the kubelet cannot check a name against runAsNonRoot.
USER 1000:1000
EXPOSE 8080
