# shellcheck shell=bash
# For fail and rest.
PATH=$PATH:/usr/lib/postgresql/15/bin

await_port() {
	until ss -Hltn "sport = $1" | grep -q .; do sleep 0.05; done
}

as_postgres() {
	setpriv --reuid postgres --regid postgres --clear-groups "$@"
}

make_database() {
	install -d -o postgres -m 700 "$1"
	as_postgres initdb --no-sync -A trust --wal-segsize 1 "$1" >/dev/null
}

php_pool() {
	printf '%s\n' '[global]' 'error_log = /srv/php-fpm.log' '[www]' 'user = www-data' \
		'listen = 127.0.0.1:9000' 'pm = static' 'pm.max_children = 2' "$@" >php-fpm.conf
}

ask_php() {
	SCRIPT_FILENAME=/srv/$1 REQUEST_METHOD=GET cgi-fcgi -bind -connect 127.0.0.1:9000
}

stop_jobs() {
	jobs -p | xargs -r kill 2>/dev/null
	wait
}
