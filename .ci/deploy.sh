#!/usr/bin/env bash
# Checks what docs/deploy.md offers, as far as that goes without a container engine, a cluster or
# a service manager. It needs uv, micromamba, curl, and apt or systemd-analyze.
set -euo pipefail
mkdir -p "${1:?Usage: .ci/deploy.sh SCRATCH_FOLDER}"
work=$(mktemp -d "$(realpath "$1")/deploy.XXXX")
cd "$(dirname "$0")/.."

started=()
stop_started() {
    ((${#started[@]})) || return 0
    kill "${started[@]}" || true
    wait "${started[@]}" || true
    started=()
}
trap stop_started EXIT

step() { printf -- '-- %s (%ss)\n' "$1" "$SECONDS"; }
fail() { echo "deploy: $1" >&2; exit 1; }
contains() { [[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"; }
free_port() { python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
request() { curl --silent --show-error --noproxy '*' --max-time 30 --write-out ' status=%{http_code}' "$@"; }
await() { contains "$(request --retry 40 --retry-delay 1 --retry-connrefused "$@" 2>/dev/null)" status=200; }
documented() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/\`\`\`/!p}" docs/deploy.md; }
# The argument list of the Dockerfile's instruction that begins so, on a port that is free here.
instruction() {
    sed -n "s/^$1[^[]*\[/[/p" Dockerfile | sed "s/8765/$port/" |
        python -c 'import json, sys; print(*json.load(sys.stdin), sep="\n")'
}

step "Tools"
micromamba create --quiet --yes --prefix "$work/tools" -c conda-forge \
    kubernetes-client docker-compose nginx openssl &
fetching=$!
if ! command -v systemd-analyze >/dev/null; then
    apt-get update -qq && apt-get install -y -qq --no-install-recommends systemd >/dev/null
fi

step "The image's build stage"
mkdir "$work/source"
while read -r -u 3 verb rest; do
    read -ra words <<<"$rest"
    if [[ $verb == COPY ]]; then
        for copied in "${words[@]:0:${#words[@]}-1}"; do
            grep -qxF "!$copied" .dockerignore || fail ".dockerignore hides $copied"
        done
        cp -r "${words[@]:0:${#words[@]}-1}" "$work/source/${words[-1]}"
    else
        # Bytecode for every dependency would take longer than all the other checks.
        (cd "$work/source" && UV_PROJECT_ENVIRONMENT="$work/image" "${words[@]}" --quiet --no-compile-bytecode)
    fi
done 3< <(grep -E '^(COPY [^-]|RUN uv )' Dockerfile)
rm -r "$work/source"  # The last stage does not have it.
"$work/image/bin/python" -c 'import nats, psycopg, slack_sdk'
uv venv --quiet "$work/validator"
uv pip install --quiet --no-compile-bytecode --python "$work/validator" kubernetes-validate==1.37.0
wait "$fetching"

tools=$work/tools/bin
unset "${!OPENBRAIN_@}" "${!XDG_@}" PYTHONPATH PYTHONDONTWRITEBYTECODE
export HOME="$work/user" PATH="$work/image/bin:$PATH" OPENBRAIN_EMBEDDING_MODEL=none
mkdir "$HOME"

step "Compose"
compose() { "$tools/docker-compose" --env-file /dev/null --file deploy/compose.yaml config; }
contains "$(POSTGRES_PASSWORD='p@ss/word' compose)" "PGPASSWORD: p@ss/word"
contains "$(POSTGRES_PASSWORD='' compose 2>&1)" "put POSTGRES_PASSWORD in deploy/.env"

step "Kubernetes"
"$tools/kubectl" kustomize deploy/kubernetes >"$work/manifests.yaml"
"$work/validator/bin/kubernetes-validate" --strict "$work/manifests.yaml"

step "systemd"
awkward="$work/a b 100%h \${x}"
export OPENBRAIN_HOME="$awkward/it's \"home\""
mkdir -p "$OPENBRAIN_HOME" "$work/runtime"
for program in "$awkward/brain" "$OPENBRAIN_HOME/brain"; do
    ln -s "$work/image/bin/brain" "$program"
    python - "$program" >"$work/openbrain-serve.service" <<'PYTHON'
import sys
from openbrain.base.paths import find_home
from openbrain.doors.setup.service_managers import Systemd

sys.stdout.buffer.write(Systemd("serve", find_home()).definition([sys.argv[1], "serve"]))
PYTHON
    verify() { XDG_RUNTIME_DIR="$work/runtime" systemd-analyze --user verify "$work/openbrain-serve.service" 2>&1; }
    # Most mistakes are only warned about.
    complaints=$(verify) && [[ $complaints != *openbrain-serve* ]] || fail "$complaints"
    understood=$(SYSTEMD_LOG_LEVEL=debug verify | grep -E '^\s+Environment')
    contains "$understood" "Environment: OPENBRAIN_HOME=$OPENBRAIN_HOME"
    contains "$understood" "EnvironmentFile: $OPENBRAIN_HOME/service-serve.env"
done

step "launchd's command, with Kubernetes' settings"
port=$(free_port)
cp deploy/kubernetes/config.toml "$OPENBRAIN_HOME"
echo "OPENBRAIN_EMBEDDING_MODEL=none" >"$OPENBRAIN_HOME/service-serve.env"
python - "$awkward/brain" serve "--port=$port" >/dev/null <<'PYTHON' &
import os, plistlib, sys
from openbrain.base.paths import find_home
from openbrain.doors.setup.service_managers import Launchd

agent = plistlib.loads(Launchd("serve", find_home()).definition(sys.argv[1:]))
os.execve(agent["ProgramArguments"][0], agent["ProgramArguments"], agent["EnvironmentVariables"])
PYTHON
started+=($!)
await "http://127.0.0.1:$port/health"
ingress=$(sed -n 's/^ *- host: //p' "$work/manifests.yaml")
for host in "$ingress" openbrain.openbrain.svc; do
    contains "$(request -H "Host: $host" "http://127.0.0.1:$port/metrics")" status=401
done
contains "$(request -H "Host: other.example" "http://127.0.0.1:$port/metrics")" status=421
probes=$(grep -A1 httpGet "$work/manifests.yaml" | sed -n 's/^ *path: //p')
contains "$probes" /ready
for probe in $probes; do  # The kubelet names a pod by its address.
    contains "$(request -H "Host: 127.0.0.2:8765" "http://127.0.0.1:$port$probe")" status=200
done
stop_started

step "The image's command and health check"
export OPENBRAIN_HOME="$work/home"
mkdir "$OPENBRAIN_HOME"
{ documented toml; echo 'devices = {"127.0.0.9" = "seen-through-the-proxy"}'; } >"$OPENBRAIN_HOME/config.toml"
token=$(brain token create owner --role admin --person | grep -o 'obr_\S*')
port=$(free_port)
mapfile -t command < <(instruction ENTRYPOINT; instruction CMD)
mapfile -t health_check < <(instruction HEALTHCHECK)
! "${health_check[@]}" 2>/dev/null || fail "the health check passes without a server"
"${command[@]}" --host 127.0.0.1 --port "$port" >"$work/server.log" &
started+=($!)
await "http://127.0.0.1:$port/health"
"${health_check[@]}"
! grep -q obr_ "$work/server.log" || fail "the server logged a token"

step "nginx"
tls_port=$(free_port)
"$tools/openssl" req -x509 -newkey rsa:2048 -noenc -subj /CN=brain.example \
    -addext subjectAltName=DNS:brain.example -keyout "$work/privkey.pem" -out "$work/fullchain.pem" 2>/dev/null
{
    echo "user $(id -un) $(id -gn); pid $work/nginx.pid; daemon off; master_process off;"
    echo "events {} http {"
    documented nginx | sed "s|listen 443|listen 127.0.0.1:$tls_port|; s|:8765|:$port|; s|/etc/ssl/brain|$work|"
    echo "}"
} >"$work/nginx.conf"
"$tools/nginx" -e stderr -c "$work/nginx.conf" &
started+=($!)
site=https://brain.example
through=(--cacert "$work/fullchain.pem" --connect-to "brain.example:443:127.0.0.1:$tls_port" --interface 127.0.0.9)
post() {
    request "${through[@]}" -H "Authorization: Bearer $token" -H "Origin: $site" \
        -H "Content-Type: application/json" -H "Accept: application/json, text/event-stream" \
        --data-binary "$2" "$site$1"
}
await "${through[@]}" "$site/ready"
contains "$(post /api/v1/capture '{"text": "The proxy is nginx"}')" status=200
contains "$(post /mcp '{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
    "params": {"name": "search", "arguments": {"query": "proxy"}}}')" seen-through-the-proxy
contains "$(request "${through[@]}" "$site/.well-known/oauth-protected-resource/mcp")" "\"$site/mcp\""
contains "$(head -c 1100000 /dev/zero | post /api/v1/capture @-)" "larger than 1 MiB"

step "Passed"
