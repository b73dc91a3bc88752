#!/bin/bash
# Runs in the Flux view image. Copies Flux to the volume that the trainer shares, and configures the brokers.
set -euo pipefail

# Every path is under this one, so that the script can run outside a container too.
root=${TRAINYARD_FLUX_ROOT:-}
shared=$root/mnt/flux

declare hosts subdomain device queue_policy
# shellcheck source=/dev/null
source "$root/etc/flux-config/settings.sh"

# An init container may run twice.
rm -rf "${shared:?}"/{view,software,config}
mkdir -p "$shared"/{view,software,config}
cp -R "$root"/opt/views/._view/*/* "$shared/view/"
cp -R "$root/opt/software/." "$shared/software/"

cat >"$shared/config/broker.toml" <<TOML
[bootstrap]
curve_cert = "$shared/run/curve.cert"
default_port = 8050
default_bind = "tcp://$device:%p"
default_connect = "tcp://%h.$subdomain:%p"
hosts = [{ host = "$hosts" }]

[resource]
path = "$shared/run/R"
# A container sees the hardware of its whole machine.
noverify = true

[sched-fluxion-qmanager]
queue-policy = "$queue_policy"
TOML

# The trainer may run as another user.
chmod -R a+rX "$shared"/{view,software,config}
