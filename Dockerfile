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

FROM node:24-alpine
WORKDIR /app
COPY --from=build /src/dist dist
# A number, since the kubelet cannot check a name against runAsNonRoot.
USER 1000:1000
EXPOSE 8080
