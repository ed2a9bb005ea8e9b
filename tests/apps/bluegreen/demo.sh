#!/bin/sh
# Usage: demo.sh ORCHESTRATOR
# Deploys blue, fails to replace it with red, then replaces it with green during an upload.
set -eu

program=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
work=$(mktemp -d)
cd "$(dirname "$0")"
go build -buildvcs=false -o "$work/bin/" . ./server
cp cdktf.json "$work"
cd "$work"

export ROUTER_PORT="${ROUTER_PORT:-18080}" COLOR WEB_PORT
router=http://127.0.0.1:$ROUTER_PORT
orchestrator() { "$program" "$@" --app bin/bluegreen --auto-approve; }
say() { printf '\n==> %s\n' "$*"; }

clean_up() {
	touch finish-upload
	say "Destroying everything"
	orchestrator destroy '*' && rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

say "Deploying blue"
COLOR=blue WEB_PORT=${BLUE_PORT:-18081}
blue=http://127.0.0.1:$WEB_PORT
orchestrator deploy '*'
say "The router answers: $(curl -fsS "$router")"

say "Replacing blue with red, a bad release"
if (COLOR=red WEB_PORT=${RED_PORT:-18082} && orchestrator deploy '*' --prune); then
	exit 1
fi
say "The router still answers: $(curl -fsS "$router")"

say "Replacing blue with green, while an upload to blue is under way"
{
	echo first half
	until [ -e finish-upload ] || curl -s "$blue/health" | grep -q draining; do sleep 0.5; done
	sleep 3
	echo second half
} | curl -fsS -T - "$router/upload" >upload.txt &
COLOR=green WEB_PORT=${GREEN_PORT:-18083}
orchestrator deploy '*' --prune
wait $!
say "The upload was finished by: $(cat upload.txt)"
say "The router now answers: $(curl -fsS "$router")"
