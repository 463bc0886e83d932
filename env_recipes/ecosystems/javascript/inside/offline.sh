#!/bin/sh
# Stands in front of npm, npx, pnpm, yarn and corepack, so that a project's usual commands work offline.
. "${0%/*}/places" # Sets workspace, installed, managers and tools.
name=${0##*/}

if [ "$name" = corepack ]; then
    case $1 in
        npm* | npx* | pnpm* | yarn*) manager=${1%%@*} && shift && exec "${0%/*}/$manager" "$@" ;;
        enable | prepare | install) exit 0 ;;
    esac
fi

folder=. words= option=
for word; do
    case $option in
        --prefix | --cwd | --dir | -C) folder=$word ;;
        --filter | -F | --workspace | --network-timeout | --loglevel | --cache | --omit | --include) ;;
        *)
            case $word in
                --prefix=* | --cwd=* | --dir=*) folder=${word#*=} ;;
                -v | --version | -h | --help | -g | --global | [!-]*) words="$words $word" ;;
            esac
            ;;
    esac
    option=$word
done

# A real install would empty node_modules, and then fail to fill it.
case $name$words in
    'npm ci' | 'npm clean-install' | 'npm install' | 'npm i' | 'pnpm install' | 'pnpm i' | 'yarn install' | yarn)
        folder=$(realpath -m "$folder")
        if [ -f "$installed${folder#"$workspace"}/package.json" ]; then
            echo 'The dependencies are already installed. No others can be added, since there is no network.'
            exit 0
        fi
        ;;
esac

# Outside CI, some runners wait for changes even where no one is at a terminal.
case $words in *' test'* | *' vitest'* | ' t') [ -t 0 ] || export CI="${CI-true}" ;; esac
export npm_config_fetch_retries=0
[ "$name" != yarn ] || FIXMILL_REAL_YARN=$managers/yarn exec node "${0%/*}/yarn_entry.js" "$@"
[ ! -x "$managers/$name" ] || exec "$managers/$name" "$@"
exec "$tools/$name" "$@"
