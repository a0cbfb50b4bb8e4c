#!/usr/bin/env bash
# Starts or stops Neo4j Community on loopback. Needs Java 17 or later, and Maven the first time.
# NEO4J_DIR (the data), NEO4J_PORT and NEO4J_HTTP_PORT (for Browser) can be set.
# `import FOLDER` fills a stopped, empty database from `kgbuild export --format neo4j-import`.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
local_dir=$(cd "$here/../.." && pwd)/.local
jars=$local_dir/neo4j-jars-$(cksum <"$here/pom.xml" | cut -d' ' -f1)
home=${NEO4J_DIR:-$local_dir/neo4j}
port=${NEO4J_PORT:-7687}
http=${NEO4J_HTTP_PORT:-7474}
browser=$local_dir/neo4j-browser
java=(java -Xmx2g --add-opens=java.base/{java.nio,java.io,sun.nio.ch}=ALL-UNNAMED -cp "$jars/*:$browser/*")

# A stale file may name some other process by now.
running() { [ -f "$home/pid" ] && ps -ww -o args= -p "$(cat "$home/pid")" | grep -qF -- "--home-dir=$home"; }

fetch() {
  [ ! -d "$jars" ] || return 0
  echo "Fetching Neo4j from Maven Central" >&2
  mvn -B -q -f "$here/pom.xml" dependency:copy-dependencies -DincludeScope=runtime \
    -DoutputDirectory="$jars.partial" >&2
  mv "$jars.partial" "$jars"
}

fetch_browser() {
  [ -d "$browser" ] || mvn -B -q -f "$here/pom.xml" dependency:copy -DoutputDirectory="$browser" \
    -Dartifact=org.neo4j.client:neo4j-browser:5.24.0 >/dev/null 2>&1 ||
    { rm -rf "$browser"; echo "Browser could not be fetched, so this serves Bolt only." >&2; }
}

configure() {
  command -v java >/dev/null || { echo "Neo4j needs Java 17 or later, and Maven." >&2; exit 1; }
  fetch
  fetch_browser
  umask 077
  mkdir -p "$home/conf"
  {
    cat "$here/neo4j.conf"
    printf 'server.%s_address=127.0.0.1:%s\n' bolt.listen "$port" bolt.advertised "$port" \
      http.listen "$http" http.advertised "$http"
    [ -d "$browser" ] || echo server.http.enabled=false
  } >"$home/conf/neo4j.conf"
}

admin() { NEO4J_HOME=$home NEO4J_CONF=$home/conf "${java[@]}" org.neo4j.cli.AdminTool "$@"; }

import() {
  configure
  admin database import full neo4j --nodes="$1/nodes.csv" --relationships="$1/edges.csv" \
    --array-delimiter=U+001F --multiline-fields=true --report-file="$home/import.report"
}

start() {
  if ! running; then
    configure
    if [ ! -f "$home/password" ]; then
      od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$home/password.new"
      # From a file, so that it never shows in the list of processes.
      admin dbms set-initial-password "@$home/password.new" >"$home/log" 2>&1 || { cat "$home/log" >&2; exit 1; }
      mv "$home/password.new" "$home/password"
    fi
    printf 'export KGBUILD_NEO4J=bolt://127.0.0.1:%s\nexport KGBUILD_NEO4J_PASSWORD=%s\n' \
      "$port" "$(cat "$home/password")" >"$home/env"
    : >"$home/log"
    nohup "${java[@]}" org.neo4j.server.CommunityEntryPoint --home-dir="$home" \
      --config-dir="$home/conf" --console-mode >"$home/log" 2>&1 </dev/null &
    echo $! >"$home/pid"
  fi
  for _ in $(seq 360); do
    if grep -q 'Started\.' "$home/log"; then
      echo "Neo4j is running. For its address and password: source $home/env"
      [ ! -d "$browser" ] || echo "Browser is at http://127.0.0.1:$http"
      return
    fi
    sleep 0.5
    running || break
  done
  echo "Neo4j did not start:" >&2
  grep -m5 -E 'ERROR|Caused by' "$home/log" >&2 || tail "$home/log" >&2
  exit 1
}

stop() {
  if running; then kill "$(cat "$home/pid")"; fi
  while running; do sleep 0.2; done
  rm -f "$home/pid"
}

case ${1:-} in
  start | stop) "$1" ;;
  import) import "$2" ;;
  *) echo "usage: $0 start|stop|import FOLDER" >&2; exit 2 ;;
esac
