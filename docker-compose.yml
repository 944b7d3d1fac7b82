# Temporal on PostgreSQL, its UI, an S3-compatible store, and workers. See docs/operating.md.
name: autodecision

x-postgres-password: &postgres-password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
x-store-keys: &store-keys
  AWS_ACCESS_KEY_ID: ${STORE_ACCESS_KEY:?set STORE_ACCESS_KEY in .env}
  AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?set STORE_SECRET_KEY in .env}
x-check: &check
  interval: 5s
  timeout: 5s
  retries: 30

services:
  postgres:
    image: postgres:16.13-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *postgres-password
    networks: [database]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]

  # Creates Temporal's tables, or brings them up to this version.
  schema:
    image: &admin-tools temporalio/admin-tools:1.31.0
    environment:
      SQL_PASSWORD: *postgres-password
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}
    entrypoint: [sh, -ec]
    command:
      - |
        migrate() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d /etc/temporal/schema/postgresql/v12/$$2/versioned
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    configs:
      - {source: tuning, target: /etc/temporal/tuning.yaml}
    networks: [default, database]
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      schema: {condition: service_completed_successfully}
    healthcheck:
      <<: *check
      test: [CMD, nc, -z, 127.0.0.1, "7233"]

  namespace:
    image: *admin-tools
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal: {condition: service_healthy}
    entrypoint: [sh, -ec]
    command:
      - |
        until temporal operator namespace describe -n default; do
          temporal operator namespace create -n default --retention 90d || true
          sleep 2
        done
        until temporal operator search-attribute create -n default \
          --name AutodecisionProtocol --type Keyword \
          --name AutodecisionStatus --type Keyword; do sleep 2; done

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, nc, -z, 127.0.0.1, "8080"]

  store:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway checks keys, so its other parts listen inside the container alone.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none
      -master.telemetry=false -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *store-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: [store:/data]
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  bucket:
    image: *seaweedfs
    network_mode: service:store
    depends_on:
      store: {condition: service_healthy}
    entrypoint: [sh, -ec]
    command:
      - |
        ask() { echo "$$1" | weed shell -master=127.0.0.1:9333; }
        ask s3.bucket.list | grep -qw decisions || ask "s3.bucket.create -name decisions"

  worker:
    build: .
    restart: unless-stopped
    deploy:
      replicas: ${WORKERS:-2}
    # Longer than the drain, so that calls in flight are stored before the container is killed.
    stop_grace_period: 3620s
    environment:
      <<: *store-keys
      AWS_ENDPOINT_URL: http://store:8333
      AUTODECISION_STORE: s3://decisions
      TEMPORAL_ADDRESS: temporal:7233
      # These are passed on where .env or the shell sets them.
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      OPENROUTER_API_KEY:
      OLLAMA_HOST:
      TAVILY_API_KEY:
      AUTODECISION_SEARXNG_URL:
      AUTODECISION_WEBHOOK_URL:
      AUTODECISION_MONTHLY_CAP:
      AUTODECISION_CONCURRENT_CALLS:
      AUTODECISION_REQUESTS_PER_MINUTE:
      OTEL_EXPORTER_OTLP_ENDPOINT:
    depends_on:
      namespace: {condition: service_completed_successfully}
      bucket: {condition: service_completed_successfully}

  # It needs sign-in to be set up, so it starts only with `--profile web`. See docs/access.md.
  web:
    build: .
    profiles: [web]
    restart: unless-stopped
    command: [web, --foreground, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *store-keys
      AWS_ENDPOINT_URL: http://store:8333
      AUTODECISION_STORE: s3://decisions
      TEMPORAL_ADDRESS: temporal:7233
      AUTODECISION_PUBLIC_URL:
      AUTODECISION_OIDC_ISSUER:
      AUTODECISION_OIDC_CLIENT_ID:
      AUTODECISION_OIDC_CLIENT_SECRET:
      AUTODECISION_OIDC_ALLOWED:
      AUTODECISION_HOME_OWNER:
      AUTODECISION_MODEL:
      AUTODECISION_SEARCH:
      AUTODECISION_MAX_COST:
      AUTODECISION_MONTHLY_CAP:
      AUTODECISION_WEBHOOK_URL:
    depends_on:
      namespace: {condition: service_completed_successfully}
      bucket: {condition: service_completed_successfully}
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8080/static/icon.svg')

configs:
  tuning:
    content: |
      system.enableActivityEagerExecution: [{value: true}]

networks:
  database:
    internal: true

volumes:
  postgres:
  store:
