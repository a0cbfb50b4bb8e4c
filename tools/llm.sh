#!/usr/bin/env bash
# Starts or stops a small real model as an OpenChat-compatible endpoint on loopback.
# LLM (a Hugging Face name) and LLM_PORT can be set.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
port=${LLM_PORT:-18888}
state=$root/.local/llm-$port

running() { [ -f "$state.pid" ] && ps -ww -o args= -p "$(cat "$state.pid")" | grep -q 'transformers serve'; }

start() {
  if ! running; then
    mkdir -p "$root/.local"
    : >"$state.log"
    # Small blocks, so that requests share nearly all of the prompt's examples.
    HF_HUB_DISABLE_TELEMETRY=1 nohup "$root/.venv/bin/transformers" serve \
      "${LLM:-HuggingFaceTB/SmolLM2-360M-Instruct}" --host 127.0.0.1 --port "$port" --device cpu \
      --dtype bfloat16 --continuous-batching --cb-block-size 32 --cb-num-blocks 512 \
      --cb-max-batch-tokens 512 >"$state.log" 2>&1 </dev/null &
    echo $! >"$state.pid"
    echo "Loading the model, which is downloaded the first time" >&2
  fi
  until grep -q 'Uvicorn running' "$state.log"; do
    sleep 1
    running || { tail "$state.log" >&2; exit 1; }
  done
  echo "The endpoint is running at http://127.0.0.1:$port"
}

stop() {
  if running; then kill "$(cat "$state.pid")"; fi
  while running; do sleep 0.2; done
  rm -f "$state.pid"
}

case ${1:-} in
  start | stop) "$1" ;;
  *) echo "usage: $0 start|stop" >&2; exit 2 ;;
esac
