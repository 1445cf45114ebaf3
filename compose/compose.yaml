# Three replicas on PostgreSQL, behind nginx. See docs/http.md, "Replicas".
name: haft

x-replica: &replica
  build: ..
  command:
    [
      /work,
      --port,
      "8080",
      --http-host,
      0.0.0.0,
      --allowed-hosts,
      "localhost,127.0.0.1",
      --trust-proxy,
      "1",
      --stateless,
    ]
  environment:
    FS_API_KEY: ${FS_API_KEY:?set it to a long random key}
    HAFT_STORE: postgres://haft@postgres/haft
    PGPASSWORD: ${PGPASSWORD:?set it to a password for the database}
  volumes: ["${WORK:-work}:/work"]
  init: true
  restart: unless-stopped
  # Haft gives running changes a minute.
  stop_grace_period: 75s
  depends_on:
    postgres: { condition: service_healthy }

services:
  haft1: *replica
  haft2: *replica
  haft3: *replica
  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: haft
      POSTGRES_PASSWORD: ${PGPASSWORD}
    volumes: ["store:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, haft]
      interval: 2s
      retries: 30
  proxy:
    image: docker.io/library/nginx:stable
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    restart: unless-stopped
    depends_on: [haft1, haft2, haft3]

volumes:
  work:
  store:
