# shellcheck shell=bash
# dcl_srun [srun options] PROGRAM [job options]
#
# Starts a program that dcl built, from a batch script. If the job options have --checkpoint, and
# the job stops before it is done, this puts it back in the queue. Returns 0 once the job is done,
# 75 if it has stopped and can go on, and otherwise the code of its failure.
dcl_srun() {
  local folder='' word before='' code=0
  for word; do
    # A host program's own arguments follow.
    [[ $word != -- ]] || break
    [[ $before != --checkpoint ]] || folder=$word
    [[ $word != --checkpoint=* ]] || folder=${word#*=}
    before=$word
  done

  # The last task of an array has the whole array's number as its SLURM_JOB_ID.
  local id=${SLURM_JOB_ID:?dcl_srun works only in a batch script}
  [[ -z ${SLURM_ARRAY_TASK_ID-} ]] || id=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

  [[ -z $folder ]] || trap : USR1
  dcl_prepare_step "$id"
  if [[ -z $folder ]]; then
    srun --export=ALL --kill-on-bad-exit=1 "$@"
    return
  fi

  local first terminated=''
  first=$(dcl_progress "$folder")
  dcl_count_start "$id" "$folder" "$first" || return
  dcl_run_step "$@" || code=$?
  ((code != 0)) || return 0

  case $(dcl_cause_of_stop "$id" "$code" "$terminated") in
    failure) return "$code" ;;
    slurm)
      dcl_say "Slurm has ended job $id. If it is requeued or submitted again, it goes on."
      return 75
      ;;
    time)
      if [[ $(dcl_progress "$folder") == "$first" ]]; then
        dcl_say "error: job $id made no progress: it saved no new checkpoint, so it is not requeued"
        return 1
      fi
      ;;
  esac

  dcl_say "requeueing job $id"
  # Slurm answers with SIGTERM, which may come before scontrol has ended.
  (trap '' TERM && scontrol requeue "$id") ||
    dcl_say "error: cannot requeue job $id. Submit it again, and it goes on."
  return 75
}

dcl_say() {
  printf 'dcl: %s\n' "$1" >&2
}

# Prints Slurm's record of a job, with Unix times, or nothing.
dcl_job_record() {
  SLURM_TIME_FORMAT=%s scontrol show job "$1" 2>/dev/null || true
}

# dcl_field RECORD NAME prints a field, or nothing. It skips the line of the job's name.
dcl_field() {
  local pattern=$'\n'" +([A-Za-z]+=[^ ]* )*$2=([^[:space:]]*)"
  [[ ! $1 =~ $pattern ]] || printf '%s' "${BASH_REMATCH[2]}"
}

# Sets what srun and the program need, and some versions of Slurm leave out.
dcl_prepare_step() {
  if [[ -z ${SLURM_JOB_END_TIME-} ]]; then
    local end
    end=$(dcl_field "$(dcl_job_record "$1")" EndTime)
    [[ ! $end =~ ^[0-9]+$ ]] || export SLURM_JOB_END_TIME=$end
  fi
  if [[ -n ${SLURM_CPUS_PER_TASK-} ]]; then
    export SRUN_CPUS_PER_TASK=${SRUN_CPUS_PER_TASK:-$SLURM_CPUS_PER_TASK}
  fi
  # Without an MPI plugin, which is Slurm's default, the ranks cannot find each other.
  local no_plugin='MpiDefault *= (none|\(null\))'
  # An installation's copy of this file names the plugin of the MPI that dcl was built with.
  local plugin=pmix
  if [[ -z ${SLURM_MPI_TYPE-} && $(scontrol show config 2>&1) =~ $no_plugin &&
    $(srun --mpi=list 2>&1) == *$plugin* ]]; then
    export SLURM_MPI_TYPE=$plugin
  fi
}

# Prints one word that changes when the job gets further: the highest number among the folder's
# checkpoints, or -1, and how much of its output the job has put together.
dcl_progress() {
  local file newest=-1 piece='' item=''
  for file in "$1"/checkpoint-*.h5; do
    [[ $file =~ checkpoint-([0-9]+)\.h5$ ]] || continue
    ((10#${BASH_REMATCH[1]} <= newest)) || newest=$((10#${BASH_REMATCH[1]}))
  done
  [[ ! -f $1/copied ]] || read -r piece item <"$1/copied" || true
  echo "$newest${piece:+/$piece/$item}"
}

# dcl_count_start ID FOLDER PROGRESS fails once the job has started too often from one checkpoint.
# After a preemption or a node's failure Slurm may requeue the job unasked, so starts are counted.
dcl_count_start() {
  local most=5 record=$2/slurm-starts id='' newest='' starts=0
  [[ ! -f $record ]] || read -r id newest starts <"$record" || true
  [[ $id == "$1" && $newest == "$3" && $starts =~ ^[0-9]$ ]] || starts=0
  if ((starts >= most)); then
    dcl_say "error: job $1 made no progress: it saved no new checkpoint in $most starts"
    rm -f -- "$record"
    return 1
  fi
  mkdir -p -- "$2" && echo "$1 $3 $((starts + 1))" >"$record"
}

# Returns srun's code, and sets the caller's `terminated` if this shell got SIGTERM.
dcl_run_step() {
  local step='' code=0 signalled=''
  # srun passes SIGUSR1 on to the ranks, but answers SIGTERM by killing them.
  trap 'signalled=1; [[ -z $step ]] || kill -USR1 "$step" 2>/dev/null || true' USR1
  trap 'signalled=1 terminated=1; [[ -z $step ]] || kill -USR1 "$step" 2>/dev/null || true' TERM
  # One rank's 75 must not kill the others, and one rank's crash must not leave them waiting.
  srun --export=ALL --kill-on-bad-exit=0 --wait=60 "$@" &
  step=$!
  # A signal ends `wait` early.
  while
    signalled='' code=0
    wait "$step" || code=$?
    [[ -n $signalled ]] && ((code > 128))
  do :; done
  step=''
  trap : USR1 TERM
  return "$code"
}

# dcl_cause_of_stop ID CODE TERMINATED prints one of:
#   time        the job was warned, or ran into its limit
#   preemption
#   slurm       Slurm has cancelled the job, or has already requeued it
#   failure
dcl_cause_of_stop() {
  local record state preempted
  record=$(dcl_job_record "$1")
  state=$(dcl_field "$record" JobState)
  preempted=$(dcl_field "$record" PreemptTime)
  # The program ends by itself, with an error, if it has stalled when its time is up.
  local is_late=''
  (($(date +%s) < ${SLURM_JOB_END_TIME:-2 ** 62})) || is_late=1
  # 138 and 143: the signal came before the program could catch it. 137: it came with no grace.
  if [[ ! $2 =~ ^(75|137|138|143)$ && -z $3$is_late ]]; then
    echo failure
  elif [[ ${preempted:-None} != None ]]; then
    echo preemption
  elif [[ $(dcl_field "$record" Reason) == TimeLimit ]]; then
    echo time
  elif [[ ${state:-RUNNING} != RUNNING || (-z $state && -n $3) ]]; then
    echo slurm
  elif [[ $2 =~ ^(75|138|143)$ || -n $is_late ]]; then
    echo time
  else
    echo failure
  fi
}
