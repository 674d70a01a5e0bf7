#!/bin/bash
# A Redis server with 100,000 keys, which listens only on a socket in the working directory.
# run: bash "$SRC" "$TRUTH"
set -euo pipefail
keys=100000

ask() {
	redis-cli -s redis.sock "$@"
}

redis-server --port 0 --unixsocket redis.sock --save '' --logfile redis.log &
server=$!
until ask ping &>/dev/null; do
	kill -0 "$server"
	sleep 0.1
done
seq "$keys" | sed 's/.*/SET key:& value-&\r/' | ask --pipe >/dev/null
sleep 2 # for the table to finish growing, which moves entries and frees the old buckets

used=$(ask info memory | tr -d '\r' | sed -n 's/^used_memory://p')
printf 'heap\tjemalloc\tused_bytes\t%s\t5\n' "$used" >"$1"
echo "ready $server"
cat >/dev/null
