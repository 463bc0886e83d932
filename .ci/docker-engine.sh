# Sourced: starts a Docker engine of our own, which leaves the host's network alone and ends with the shell.
engine=$(mktemp -d /var/tmp/fixmill-engine.XXXXXX)
export DOCKER_HOST=unix://$engine/socket
dockerd --host "$DOCKER_HOST" --data-root "$engine/data" --exec-root "$engine/exec" --pidfile "$engine/pid" \
    --iptables=false --ip6tables=false --bridge=none --ip-forward=false --ip-masq=false >"$engine/log" 2>&1 &
engine_pid=$!
stop_engine() {
    kill "$engine_pid" && wait "$engine_pid"
    umount "$engine/exec/netns/default" 2>/dev/null || true # The engine leaves it mounted.
    rm -rf "$engine" || true
}
trap stop_engine EXIT

for _ in $(seq 60); do
    docker info >/dev/null 2>&1 && break
    sleep 1
done
docker info >/dev/null || {
    cat "$engine/log"
    exit 1
}

# Made from Debian's packages, so that CI needs no container registry.
mmdebstrap --quiet --variant=apt bookworm "$engine/base.tar"
docker import "$engine/base.tar" debian:bookworm-slim
