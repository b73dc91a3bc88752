#!/bin/bash
# Records how the Flux scripts call `flux`, and runs the command that they hand it. Files steer the broker.
cd "$TRAINYARD_FLUX_ROOT" || exit
echo "$*" >>calls

case $1 in
  broker)
    shift 2
    if [[ -e fail-once ]]; then
      rm fail-once
      exit 1
    elif [[ -e hang ]]; then
      trap 'echo stopped >>calls; exit' TERM
      rm hang
      for _ in {1..600}; do sleep 0.1; done
    elif [[ $# -gt 0 && $1 != sleep ]]; then
      exec "$@"
    fi
    ;;
  run)
    shift
    while [[ $1 == -[Nng] ]]; do shift 2; done
    exec "$@"
    ;;
esac
