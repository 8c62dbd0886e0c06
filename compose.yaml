# Two nodes on one PostgreSQL and one Redis. See docs/installing.md.
name: firstcome

x-node: &node
  build: .
  restart: unless-stopped
  environment:
    FIRSTCOME_DATABASE: postgres://firstcome:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/firstcome
    FIRSTCOME_REDIS: redis://redis
    FIRSTCOME_ADMIN_KEY: ${FIRSTCOME_ADMIN_KEY:?set it to a long random key}
    FIRSTCOME_SHOP_KEY:
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  # A node takes up to ten seconds to answer what it has accepted.
  stop_grace_period: 15s

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]

  node-2:
    <<: *node
    ports: ["127.0.0.1:8082:8080"]

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: firstcome
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the server that runs during the first set-up has only a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "firstcome"]
      interval: 2s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    # It holds only locks, so it needn't keep anything.
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s

volumes:
  postgres:
