# A throwaway PostgreSQL with pgvector from conda-forge, reached through a socket in $scratch.

# Only its processes are ever killed, not the machine, so it need not wait for the disk.

# PostgreSQL refuses to run as root.
as_database_user() {
    if [[ $EUID == 0 ]]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

start_postgres() {
    micromamba create --quiet --yes --prefix "$scratch/postgres" -c conda-forge postgresql pgvector
    mkdir "$scratch/data"
    [[ $EUID != 0 ]] || chown nobody "$scratch/data"
    as_database_user "$scratch/postgres/bin/initdb" -D "$scratch/data" -U postgres -A trust -E UTF8 >/dev/null
    as_database_user "$scratch/postgres/bin/pg_ctl" -D "$scratch/data" -l "$scratch/data/log" --wait \
        -o "-c listen_addresses='' -c fsync=off -k $scratch/data" start
    export OPENBRAIN_TEST_DB_URL="postgresql://postgres@/postgres?host=$scratch/data"
}

restart_postgres() {
    as_database_user "$scratch/postgres/bin/pg_ctl" -D "$scratch/data" -l "$scratch/data/log" \
        -m immediate --wait restart >/dev/null
}

stop_postgres() {
    if [[ -f $scratch/data/postmaster.pid ]]; then
        as_database_user "$scratch/postgres/bin/pg_ctl" -D "$scratch/data" -m immediate stop
    fi
}
