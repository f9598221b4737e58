name: openbrain

services:
  brain:
    build: ..
    init: true
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      OPENBRAIN_DB_URL: postgresql://openbrain@postgres/openbrain
      # Outside the URL, it needs no escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in deploy/.env}
      OPENBRAIN_PUBLIC_URL: ${OPENBRAIN_PUBLIC_URL:-}
      SLACK_SIGNING_SECRET: ${SLACK_SIGNING_SECRET:-}
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
    ports:
      # It speaks plain HTTP, and Docker's published ports pass the host's firewall.
      - 127.0.0.1:8765:8765
    volumes:
      - brain:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 30s

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: openbrain
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    # A parallel build of an HNSW index outgrows the default.
    shm_size: 256mb
    healthcheck:
      # Over TCP: while it initialises, a temporary server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, openbrain]
      interval: 5s
      retries: 20

volumes:
  brain:
  postgres:
