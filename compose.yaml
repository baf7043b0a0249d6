# Untested: these services have not been run. Put SECRET_KEY and POSTGRES_PASSWORD (letters and digits) in .env.
x-chatsite: &chatsite
  build: .
  env_file: .env
  environment:
    DATABASE_URL: postgresql://chatsite:${POSTGRES_PASSWORD:?}@postgres/chatsite
    REDIS_URL: redis://redis:6379/0
    SECRET_KEY: ${SECRET_KEY:?}
    # A proxy on the host reaches a container from the bridge's gateway, which is in one of these networks. The port
    # is published on the loopback address only, so nobody else can connect.
    TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

services:
  migrate:
    <<: *chatsite
    command: chatsite migrate
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *chatsite
    command: chatsite serve --host 0.0.0.0 --workers 2
    ports: ["127.0.0.1:8000:8000"]
    restart: unless-stopped
    stop_grace_period: 40s
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_started}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: chatsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U chatsite
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    command: ["redis-server", "--save", "", "--maxmemory", "256mb", "--maxmemory-policy", "volatile-lru"]
    restart: unless-stopped

volumes:
  postgres:
