# Two daemons on one volume, behind a caching nginx:
#   echo "FACETD_TOKEN=$(openssl rand -hex 32)" > .env && docker compose up --build
name: facetd

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-daemon: &daemon
  <<: *confined
  build: ../..
  environment:
    FACETD_TOKEN: ${FACETD_TOKEN:?put a token in .env}
    FACETD_SIGNING_KEY: ${FACETD_SIGNING_KEY:-}
    MESA_SHADER_CACHE_DIR: /var/lib/facetd/shaders
  # /tmp takes large uploads, so it is a volume on disk.
  volumes: ["data:/var/lib/facetd", /tmp]
  # Each daemon takes this as its memory budget. Without it, both would count on the whole machine.
  mem_limit: ${DAEMON_MEMORY:-4g}
  stop_grace_period: 40s

services:
  facetd-1: *daemon
  facetd-2: *daemon
  nginx:
    <<: *confined
    image: nginx:stable-alpine
    user: "101:101"
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ../nginx/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./daemons.conf:/etc/nginx/daemons.conf:ro
      - /tmp
    # nginx looks the daemons' addresses up as it starts.
    depends_on:
      facetd-1: {condition: service_healthy, restart: true}
      facetd-2: {condition: service_healthy, restart: true}

volumes:
  data:
