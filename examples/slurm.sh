#!/usr/bin/env bash
# Learns one ensemble as a Slurm job array, and joins the parts once all have succeeded.
#
#   examples/slurm.sh [--SBATCH-OPTION=VALUE...] SHARDS TRAIN PREFIX [SETTING...]
#   examples/slurm.sh --cpus-per-task=8 10 train.dat model --heuristic-name bmte --nrestimators 1000
#
# The nodes need mergeforest on their PATH and a shared file system. Options before SHARDS go to
# sbatch, which also reads its variables, such as SBATCH_PARTITION and SBATCH_TIMELIMIT. A shard
# runs a thread on each core that it gets, unless --threads is among the settings.
#SBATCH --job-name=mergeforest
set -euo pipefail

case "${1-}" in
  --part)
    shards=$2 train=$3 prefix=$4
    threads=(--threads "${SLURM_CPUS_ON_NODE:-1}")
    for setting in "${@:5}"; do [[ $setting != --threads && $setting != --threads=* ]] || threads=(); done
    exec mergeforest learn "$train" "${@:5}" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
      ${threads[@]+"${threads[@]}"} --output json --outputfile "$prefix.part$SLURM_ARRAY_TASK_ID"
    ;;
  --combine)
    shards=$2 prefix=$3 parts=()
    for ((part = 1; part <= shards; part++)); do parts+=("$prefix.part$part.final.json"); done
    exec mergeforest combine "${parts[@]}" --outputfile "$prefix"
    ;;
  *)
    options=()
    while [[ ${1-} == --*=* ]]; do options+=("$1"); shift; done
    if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
      echo "usage: $0 [--SBATCH-OPTION=VALUE...] SHARDS TRAIN PREFIX [SETTING...]" >&2
      exit 2
    fi
    array=$(sbatch "${options[@]}" --parsable --array="1-$1" "$0" --part "$@")
    sbatch "${options[@]}" --cpus-per-task=1 --dependency="afterok:${array%%;*}" \
      --kill-on-invalid-dep=yes "$0" --combine "$1" "$3"
    ;;
esac
