// SPDX-License-Identifier: MIT
/* A program's name from its exec, and a service's from its cgroup. */
#include "unit.h"

#include "collect/naming/program_name.h"
#include "model/service.h"
#include "pipeline/namesakes.h"

#define ID "3f2a9c1b7e5548d0a1b2c3d4e5f60718293a4b5c6d7e8f900112233445566778"
#define POD "0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6"
#define POD_SLICE "0d1e2f3a_4b5c_6d7e_8f90_a1b2c3d4e5f6.slice"

/* A | stands between the arguments. `exec.path` is the first, unless it is given. */
static struct program_name named;

static const char *name_with(struct exec_facts exec, const char *command)
{
	char *args = xstrdup(command);
	size_t bytes = strlen(args) + 1;

	for (char *at = args; (at = strchr(at, '|'));)
		*at++ = '\0';
	exec.path = exec.path ? exec.path : args;
	exec.args = (struct arg_list){ args, args + bytes };
	assert_true(program_name_from(&named, &exec));
	free(args);
	return named.name;
}

static void assert_names(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_string_equal(name_with((struct exec_facts){ 0 }, cases[i][0]), cases[i][1]);
}

TEST(an_interpreter_is_named_after_what_it_runs)
{
	const char *const cases[][2] = {
		{ "./integration_test_network|--seed|4", "integration_test_network" },
		{ "/usr/bin/python3.11|-uB|-W|ignore|-Xdev|/srv/billing.py|x", "billing.py" },
		{ "python3|-m|http.server|8000", "http.server" },
		{ "python3|-umbilling", "billing" },
		{ "python3|/srv/app/", "app" },
		{ "bash|-eu|-o|pipefail|+x|--|deploy.sh", "deploy.sh" },
		{ "perl|-wT|-I|lib|-MStrict|queue.pl", "queue.pl" },
		{ "ruby3.1|-r|json|bin/rails|server", "rails" },
		{ "node|--max-old-space-size=99|-r|dotenv/config|server.js", "server.js" },
		{ "node|inspect|a.js", "a.js" },
		{ "bash|-euo|pipefail|a.sh", "a.sh" },
		{ "java|-Xmx1g|-Dkey=x|-jar|/opt/app.jar|run", "app.jar" },
		{ "java|-cp|a.jar:b.jar|com.example.Main", "com.example.Main" },
		{ "php8.2|-d|a=b|artisan|queue:work", "artisan" },
		{ "/lib64/ld-linux-x86-64.so.2|--library-path|/x|/bin/python3|a.py", "a.py" },
		{ "busybox|sh|boot.sh", "boot.sh" },
		{ "python3|python3|secret", "python3" },
	};

	assert_names(cases, ARRAY_SIZE(cases));
}

TEST(no_other_argument_is_ever_taken)
{
	const char *const cases[][2] = {
		{ "python3|-c|secret|secret", "python3" },
		{ "python3|-uc|secret", "python3" },
		{ "python3|-|secret", "python3" },
		{ "python3|/dev/stdin|secret", "python3" },
		{ "python3|--new-option|secret|app.py", "python3" },
		{ "sh|-s|secret", "sh" },
		{ "sh|-s|--|secret", "sh" },
		{ "bash|-ec|secret|secret", "bash" },
		{ "bash|+c|secret", "bash" },
		{ "perl|-ne|secret|secret", "perl" },
		{ "perl|-i.bak -e|secret", "perl" },
		{ "perl|-pie|s/pw=.*/pw=secret/|f", "perl" },
		{ "perl|-pie|secret|f", "perl" },
		{ "ruby|-pie|secret|f", "ruby" },
		{ "perl|-pi|s/old/secret/g|f", "perl" },
		{ "perl|-i.save|-Mautodie|fix.pl|f", "fix.pl" },
		{ "sh|mysql -psecret", "sh" },
		{ "python3|print('secret')", "python3" },
		{ "bash|TOKEN=secret|run.sh", "bash" },
		{ "ruby|-e|secret", "ruby" },
		{ "node|-p|secret", "node" },
		{ "node|--eval=1|secret", "node" },
		{ "java|@options|secret", "java" },
		{ "bash|-oe|pipefail|a.sh", "bash" },
		{ "zsh|-opipefail|a.sh|secret", "zsh" },
		{ "sh|https://user:secret@host/a.sh", "sh" },
		{ "php|-r|secret", "php" },
		{ "php|--|secret", "php" },
		{ "python3-config|secret", "python3-config" },
		{ "mysql|secret", "mysql" },
	};

	assert_names(cases, ARRAY_SIZE(cases));
	assert_string_equal(name_with((struct exec_facts){ .path = "python3" }, "worker:|secret"),
			    "python3");
}

TEST(an_argument_that_was_cut_is_not_taken)
{
	static const char args[] = "python3\0/home/secret/app.py";
	const struct exec_facts exec = { .path = "python3",
					 .args = { args, args + strlen("python3 /home/secret") } };

	assert_true(program_name_from(&named, &exec));
	assert_string_equal(named.name, "python3");
}

TEST(a_descriptor_and_a_run_script_get_a_name_that_tells)
{
	const struct exec_facts applet = { .path = "/proc/self/exe", .exe = "busybox" };
	const struct exec_facts by_descriptor = { .path = "/proc/self/fd/9", .exe = "executor" };
	struct exec_facts run = { .path = "./run",
				  .folder = "/etc/sv/billing",
				  .parent_comm = "runsv" };

	assert_string_equal(name_with(by_descriptor, "x"), "executor");
	assert_string_equal(name_with(applet, "sh|check.sh"), "check.sh");
	assert_string_equal(name_with(run, "/bin/sh|./run"), "billing/run");
	run.parent_comm = "bash";
	assert_string_equal(name_with(run, "/bin/sh|./run"), "run");
}

TEST(the_folder_is_where_the_program_or_its_script_lies)
{
	const char *const cases[][3] = {
		{ "./app", "/srv/shop", "app" },
		{ "/usr/bin/python3|../orders/./main.py", "/srv/orders", "main.py" },
		{ "/usr/bin/python3|-m|billing", "/srv/shop", "billing" },
		{ "/usr/bin/node|.", "/srv", "shop" },
		{ "/opt/py/bin/python3|-c|secret", "/opt/py/bin", "python3" },
		{ "../../../app", "/", "app" },
		{ "/bin/grep", "", "grep" },
		{ "/bin/busybox|grep", "", "grep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(
			name_with((struct exec_facts){ .folder = "/srv/shop" }, cases[i][0]),
			cases[i][2]);
		assert_string_equal(named.folder, cases[i][1]);
	}
}

TEST(namesakes_show_as_much_of_their_folders_as_differs)
{
	const char *const cases[][3] = {
		{ "main.py", "/srv/orders", "orders" },
		{ "main.py", "/srv/mail", "mail" },
		{ "main.py", "/srv/email", "email" },
		{ "index.js", "/srv/a/dist", "a/dist" },
		{ "index.js", "/srv/b/dist", "b/dist" },
		{ "index.js", "/dist", "/dist" },
		{ "grep", "/srv/tools", "tools" },
		{ "grep", NULL, NULL },
		{ "alone", "/srv", NULL },
	};
	struct namesakes namesakes = { 0 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++)
		namesakes_add(&namesakes, cases[i / 2][0], cases[i / 2][1]);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(namesakes_telling_folder(&namesakes, cases[i][0], cases[i][1])
					    ?: "-",
				    cases[i][2] ?: "-");
	namesakes_clear(&namesakes);
}

TEST(containers_and_instances_have_a_family)
{
	const char *const cases[][2] = {
		{ "docker:3f2a9c1b7e55", "docker:*" },
		{ "job@17-a.b.service", "job@*.service" },
		{ "lxc:shop/getty@tty1.service", "lxc:shop/getty@*.service" },
		{ "run-r0a1b.scope", "run-*.scope" },
		{ "run-parts.service", "run-parts.service" },
		{ "lxc:shop", "lxc:shop" },
		{ "billing.service", "billing.service" },
	};
	char family[SERVICE_BYTES];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(service_family(family, cases[i][0]), cases[i][1]);
}

TEST(a_cgroup_names_its_service)
{
	const char *const cases[][2] = {
		{ "/system.slice/billing.service", "billing.service" },
		{ "/system.slice/system-getty.slice/getty@tty1.service/sub", "getty@tty1.service" },
		{ "/user.slice/user-7.slice/user@7.service/app.slice/a.service", "a.service" },
		{ "/system.slice/docker-" ID ".scope", "docker:3f2a9c1b7e55" },
		{ "/docker/" ID "/system.slice/inner.service", "docker:3f2a9c1b7e55" },
		{ "/machine.slice/libpod-" ID ".scope/container", "podman:3f2a9c1b7e55" },
		{ "/libpod_parent/libpod-" ID, "podman:3f2a9c1b7e55" },
		{ "/system.slice/crio-" ID ".scope", "crio:3f2a9c1b7e55" },
		{ "/system.slice/cri-containerd-" ID ".scope", "containerd:3f2a9c1b7e55" },
		{ "/default/" ID, "containerd:3f2a9c1b7e55" },
		{ "/kubepods/burstable/pod" POD "/" ID, "pod:0d1e2f3a4b5c" },
		{ "/kubepods.slice/kubepods-pod" POD_SLICE "/crio-" ID ".scope",
		  "pod:0d1e2f3a4b5c" },
		{ "/actions_job/" ID, "actions_job:3f2a9c1b7e55" },
		{ "/lxc.payload.shop/system.slice/nginx.service", "lxc:shop/nginx.service" },
		{ "/lxc.payload.small/init.scope", "lxc:small" },
		{ "/lxc/101/ns/system.slice/nginx.service", "lxc:101/nginx.service" },
		{ "/machine.slice/systemd-nspawn@wiki.service/payload/system.slice/nginx.service",
		  "machine:wiki/nginx.service" },
		{ "/machine.slice/machine-wiki.scope/payload", "machine:wiki" },
		{ "/user.slice/user-7.slice/user@7.service/app.slice/sync.scope", "sync.scope" },
		{ "/user.slice/user-7.slice/user@7.service/app.slice/vte-spawn-1.scope", NULL },
		{ "/", NULL },
		{ "/init.scope", NULL },
		{ "/user.slice/user-7.slice/session-3.scope", NULL },
		{ "/user.slice/user-7.slice/user@7.service/init.scope", NULL },
		{ "/machine.slice/libpod-conmon-" ID ".scope", NULL },
		{ NULL, NULL },
	};
	char name[SERVICE_BYTES];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (cases[i][1])
			assert_string_equal(service_of_cgroup(name, cases[i][0]), cases[i][1]);
		else
			assert_null(service_of_cgroup(name, cases[i][0]));
	}
	assert_true(service_matches("bill*g", "billing.service"));
	assert_true(service_matches("a\\x2db.service", "a\\x2db.service"));
	assert_false(service_matches("*", NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(an_interpreter_is_named_after_what_it_runs),
		CASE(no_other_argument_is_ever_taken),
		CASE(an_argument_that_was_cut_is_not_taken),
		CASE(a_descriptor_and_a_run_script_get_a_name_that_tells),
		CASE(the_folder_is_where_the_program_or_its_script_lies),
		CASE(namesakes_show_as_much_of_their_folders_as_differs),
		CASE(containers_and_instances_have_a_family),
		CASE(a_cgroup_names_its_service),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
