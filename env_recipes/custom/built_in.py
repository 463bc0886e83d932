"""How to create and start each service that fixmill knows, as its Docker image would set it up."""

import shlex
from collections.abc import Callable

from env_recipes.custom.addresses import PORTS, Address
from env_recipes.custom.service_settings import ServiceSettings
from env_recipes.sandboxes.base import TOOLS

_POSTGRES = 'postgres -D "$DATA" -k /tmp -c fsync=off -c shared_buffers=32MB'
_STOP_POSTGRES = 'pg_ctl stop -D "$DATA" -m fast'
BY_NAME = {
    "postgresql": ServiceSettings(
        name="postgresql",
        tools=("postgresql",),
        create='initdb -D "$DATA" -U postgres -A trust -E UTF8 --no-locale --no-sync --wal-segsize=1',
        start=_POSTGRES,
        ready="pg_isready -q -h localhost -p 5432",
        stop=_STOP_POSTGRES,
        variables={
            "PGHOST": "localhost",
            "PGUSER": "postgres",
            "DATABASE_URL": "postgresql://postgres@localhost/postgres",
        },
    ),
    "redis": ServiceSettings(
        name="redis",
        tools=("redis-server",),
        start='redis-server --dir "$DATA" --bind 127.0.0.1',
        ready="redis-cli ping | grep -q PONG",
        variables={"REDIS_URL": "redis://localhost:6379"},
    ),
    "memcached": ServiceSettings(
        name="memcached",
        start="memcached -l 127.0.0.1",
        ready="grep -q ':2BCB 00000000:0000 0A' /proc/net/tcp",  # Port 11211 is listening.
    ),
}


def listens(port: int) -> str:
    """A command that needs no client."""
    return f"cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -q ':{port:04X} 0*:0000 0A'"


def at_address(address: Address) -> ServiceSettings:
    service = _MAKERS[address.kind](address)
    name = address.kind if address.port == PORTS[address.kind] else f"{address.kind}-{address.port}"
    server, *others = service.tools
    version = f"={address.options['version']}" if "version" in address.options else ""
    return service.model_copy(
        update={"name": name, "hosts": address.hosts, "tools": (server + version, *others)}
    )


def _quoted(text: str, mark: str) -> str:
    return f"{mark}{text.replace(mark, mark * 2)}{mark}"


def _lines(*lines: str) -> str:
    return f"printf '%s\\n' {shlex.join(filter(None, lines))}"


def _postgresql(address: Address) -> ServiceSettings:
    user = address.user or "postgres"
    database = address.database or user
    role, password = _quoted(user, '"'), _quoted(address.password, "'")
    statements = _lines(
        f"CREATE ROLE {role} SUPERUSER CREATEDB CREATEROLE LOGIN" if user != "postgres" else "",
        f"ALTER ROLE {role} PASSWORD {password}",
        f"""CREATE DATABASE {_quoted(database, '"')} OWNER {role}""" if database != "postgres" else "",
    )
    # The image sorts as English does. ICU does that on any system, from PostgreSQL 15.
    initdb = 'initdb -D "$DATA" -U postgres -A trust -E UTF8 --locale=C.UTF-8 --nosync'
    small = f"{initdb} --wal-segsize=1"
    return ServiceSettings(
        name="postgresql",
        tools=("postgresql", *filter(None, [address.options.get("extension")])),
        create=(
            f"{{ {small} --locale-provider=icu --icu-locale=en-US || {small} || {initdb}; }} && "
            f'{statements} | postgres --single -D "$DATA" -c fsync=off -c exit_on_error=on postgres'
        ),
        start=f"{_POSTGRES} -p {address.port} -c full_page_writes=off -c max_wal_size=64MB",
        ready=f"pg_isready -q -h localhost -p {address.port}",
        stop=_STOP_POSTGRES,
        variables={"PGHOST": "localhost", "PGPORT": str(address.port), "PGUSER": user},
    )


def _mysql(address: Address) -> ServiceSettings:
    def text(value: str) -> str:
        return _quoted(value.replace("\\", "\\\\"), "'")

    is_root = address.user in ("", "root")
    root = text(address.options.get("root_password", address.password if is_root else ""))
    logins = {"'root'@'%'": root} | ({} if is_root else {f"{text(address.user)}@'%'": text(address.password)})
    statements = _lines(
        f"ALTER USER 'root'@'localhost' IDENTIFIED BY {root};",
        *(f"CREATE USER {login} IDENTIFIED BY {password};" for login, password in logins.items()),
        *(f"GRANT ALL ON *.* TO {login} WITH GRANT OPTION;" for login in logins),
        f"CREATE DATABASE {_quoted(address.database, '`')};" if address.database else "",
        "USE mysql;",
    )
    # Each job copies the files that it writes to, so they are kept small.
    mysqld = (
        'mysqld --no-defaults --datadir="$DATA" --user="$(id -un)" --loose-innodb-redo-log-capacity=8M'
        " --loose-innodb-log-file-size=4M --innodb-doublewrite=0 --innodb-flush-log-at-trx-commit=0"
        " --innodb-use-native-aio=0 --skip-log-bin --performance-schema=0 --secure-file-priv="
    )
    socket = "/tmp/mysql.sock" if address.port == PORTS["mysql"] else f"/tmp/mysql-{address.port}.sock"
    # From the usual, slim files, MySQL would take every zone for UTC.
    zones = f"zic -b fat -d /tmp/zones {TOOLS}/share/zoneinfo/tzdata.zi && mysql_tzinfo_to_sql /tmp/zones"
    return ServiceSettings(
        name="mysql",
        tools=("mysql-server", "mysql-client", "tzdata", "tzcode"),
        create=(
            f"{{ {statements}; {zones}; }} >/tmp/mysql.sql && "
            f"{mysqld} --initialize-insecure --init-file=/tmp/mysql.sql"
        ),
        start=f"{mysqld} --port={address.port} --bind-address=127.0.0.1 --socket={socket} --loose-mysqlx=0",
        ready=f"mysqladmin --no-defaults -h 127.0.0.1 -P {address.port} ping",
        variables={"MYSQL_UNIX_PORT": socket, "MYSQL_TCP_PORT": str(address.port)},
    )


def _redis(address: Address) -> ServiceSettings:
    password = f" --requirepass {shlex.quote(address.password)}" if address.password else ""
    return ServiceSettings(
        name="redis",
        tools=("redis-server",),
        start=f'redis-server --dir "$DATA" --bind 127.0.0.1 --port {address.port}{password}',
        ready=f"redis-cli -p {address.port} ping 2>&1 | grep -qE 'PONG|NOAUTH'",
    )


def _mail_catcher(address: Address) -> ServiceSettings:
    web = int(address.options.get("web_port", 8025))
    return ServiceSettings(
        name="smtp",
        tools=("mailpit",),
        start=(
            f'mailpit --database "$DATA/mail.db" --smtp 127.0.0.1:{address.port} --listen 127.0.0.1:{web}'
            " --smtp-auth-accept-any --smtp-auth-allow-insecure --smtp-disable-rdns"
        ),
        ready=f"{listens(address.port)} && {listens(web)}",
    )


_MAKERS: dict[str, Callable[[Address], ServiceSettings]] = {
    "postgresql": _postgresql,
    "mysql": _mysql,
    "redis": _redis,
    "smtp": _mail_catcher,
}
