#!/bin/sh
# Usage: record_link_line.sh FOLDER COMPILER ARGUMENT...
# Runs a link command, and leaves in FOLDER what another program needs to link in the same way:
# dcl's own archives, and link_line.txt, with one argument on each line.
set -eu
folder=$1
shift
"$@"
shift

rm -rf "$folder"
mkdir -p "$folder"
while [ $# -gt 0 ]; do
  case $1 in
    -o) shift ;;
    *.o | -O* | -D* | -Wl,--dependency-file=*) ;;
    */libdcl_*.a)
      cp "$1" "$folder"
      basename "$1"
      ;;
    /* | -*) printf '%s\n' "$1" ;;
    # CMake names a library that lies in the build folder by a relative path.
    *) [ -f "$1" ] && printf '%s/%s\n' "$PWD" "$1" || printf '%s\n' "$1" ;;
  esac
  shift
done >"$folder/link_line.txt"
