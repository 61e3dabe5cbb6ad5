#!/bin/sh
# Runs a command beside a private one-node SLURM, as root: one_node_slurm.sh COMMAND...
# Needs Debian's slurmctld, slurmd, slurm-client and munge.
#
# Jobs find the cluster only through /etc/slurm, so that folder is replaced, but only in a mount namespace of our
# own. With a key, ports and process namespace of its own too, it cannot touch a SLURM that is already here, and
# every daemon ends with the command.
set -eu

if [ -z "${ONE_NODE_SLURM:-}" ]; then
    ONE_NODE_SLURM=$(mktemp -d)
    export ONE_NODE_SLURM
    trap 'rm -rf "$ONE_NODE_SLURM"' EXIT
    unshare --mount --pid --fork --mount-proc --kill-child sh "$0" "$@"
    exit
fi

state=$ONE_NODE_SLURM
host=$(hostname -s)
free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
unset SLURM_CONF
chmod 755 "$state"
mkdir "$state/etc" "$state/controller" "$state/node"
mount --bind "$state/etc" /etc/slurm
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=serflow
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=32000 Gres=gpu:1
PartitionName=cpu Nodes=ALL Default=YES
PartitionName=gpu Nodes=ALL
CONF
# A stand-in that the scheduler can count and hand out.
mknod "$state/card" c 1 3
echo "Name=gpu File=$state/card" > /etc/slurm/gres.conf

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munge.pid" \
    --log-file "$state/munge.log" --seed-file "$state/munge.seed"
slurmctld
slurmd
tries=0
until sinfo --noheader --format %t | grep -qx idle; do
    if [ $((tries += 1)) -gt 30 ]; then
        tail "$state"/*.log >&2
        exit 1
    fi
    sleep 1
done
"$@"
