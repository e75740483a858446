# The `lowtide` command, for the forwarder that runs in the cluster (infra/deploy/forwarder.yaml).
FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM node:24-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/dist/cli dist/cli
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENTRYPOINT ["node", "/app/dist/cli/lowtide.js"]
CMD ["forward"]
