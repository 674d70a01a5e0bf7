// The answer comes from the file system in which the module's own build lies, which may be a container's or a
// sysroot: its os-release names the distribution, and dpkg's database the package. RPM's debug packages can be
// asked for by build ID, so that database need not be read.
#include "debuginfo/packages.h"

#include "base/files.h"
#include "debuginfo/locate.h"

#include <dirent.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20, LIKELY_LETTERS = 3 };

enum packaging { PACKAGING_OTHER, PACKAGING_DPKG, PACKAGING_RPM };

static const struct distribution {
	const char *id, *name;
	enum packaging packaging;
	const char *server;
} distributions[] = {
	{.id = "debian", .name = "Debian", .packaging = PACKAGING_DPKG, .server = "https://debuginfod.debian.net"},
	{.id = "ubuntu", .name = "Ubuntu", .packaging = PACKAGING_DPKG, .server = "https://debuginfod.ubuntu.com"},
	{.id = "fedora",
         .name = "Fedora",
         .packaging = PACKAGING_RPM,
         .server = "https://debuginfod.fedoraproject.org"},
	{.id = "centos", .name = "CentOS", .packaging = PACKAGING_RPM, .server = "https://debuginfod.centos.org"},
	{.id = "opensuse-tumbleweed",
         .name = "openSUSE",
         .packaging = PACKAGING_RPM,
         .server = "https://debuginfod.opensuse.org"},
	{.id = "opensuse-leap", .name = "openSUSE", .packaging = PACKAGING_RPM},
	{.id = "rhel", .name = "RHEL", .packaging = PACKAGING_RPM},
	{.id = "rocky", .name = "Rocky Linux", .packaging = PACKAGING_RPM},
	{.id = "almalinux", .name = "AlmaLinux", .packaging = PACKAGING_RPM},
	{.id = "amzn", .name = "Amazon Linux", .packaging = PACKAGING_RPM},
	{.id = "arch", .name = "Arch Linux", .server = "https://debuginfod.archlinux.org"},
};

/** Leaves a line break before the first line too. The file is the target's, and may be anything. */
static bool read_lines(const char *root, const char *path, struct text *ret)
{
	AUTO_FREE char *whole = string_format("%s%s", root, path);
	struct stat status;
	text_truncate(ret, 0);
	text_add(ret, "\n");
	return stat(whole, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE &&
	       file_read_text(ret, "%s", whole);
}

/** The word that follows `key`, without quotes; NULL if there is none. */
static const char *word_after(struct pool *pool, const char *text, const char *key)
{
	const char *at = text ? strstr(text, key) : NULL;
	if (!at)
		return NULL;
	at += strlen(key);
	at += strspn(at, "\"'");
	size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.+-~:");
	return length ? pool_intern_part(pool, at, length) : NULL;
}

static const struct distribution *find_distribution(struct pool *pool, const char *root)
{
	AUTO_TEXT release = {0};
	if (!read_lines(root, "/etc/os-release", &release) && !read_lines(root, "/usr/lib/os-release", &release))
		return NULL;
	const char *id = word_after(pool, release.items, "\nID=");
	for (size_t i = 0; i < LENGTH(distributions); i++)
		if (equal(distributions[i].id, id))
			return &distributions[i];
	return NULL;
}

// /lib is a link to /usr/lib, and a package may list its files under either.
static bool lists_file(const struct text *list, const char *path)
{
	const char *rest = starts_with(path, "/usr/") ? path + strlen("/usr") : path;
	AUTO_FREE char *bare = string_format("\n%s\n", rest), *in_usr = string_format("\n/usr%s\n", rest);
	return strstr(list->items, bare) || strstr(list->items, in_usr);
}

// There are thousands of lists, so those whose names resemble the module's are read first.
static const char *find_dpkg_owner(struct pool *pool, const char *root, const struct module *module)
{
	AUTO_FREE char *folder = string_format("%s/var/lib/dpkg/info/", root);
	const char *stem = starts_with(module->name, "lib") ? module->name + strlen("lib") : module->name;
	stem = pool_intern_part(pool, stem, min_u64(strcspn(stem, "."), LIKELY_LETTERS));
	DIR *directory = opendir(folder);
	if (!directory)
		return NULL;
	AUTO_TEXT list = {0};
	const char *owner = NULL;
	for (int round = 0; round < 2 && !owner; round++) {
		rewinddir(directory);
		for (const struct dirent *entry; !owner && (entry = readdir(directory));) {
			const char *name = entry->d_name;
			bool is_likely = strstr(name, stem);
			if (ends_with(name, ".list") && is_likely == !round && read_lines(folder, name, &list) &&
			    lists_file(&list, module->path))
				owner = pool_intern_part(
					pool, name, min_u64(strcspn(name, ":"), strlen(name) - strlen(".list")));
		}
	}
	closedir(directory);
	return owner;
}

static const char *find_dpkg_package(struct pool *pool, const char *root, const struct module *module)
{
	const char *owner = find_dpkg_owner(pool, root, module);
	AUTO_TEXT status = {0};
	if (!owner || !read_lines(root, "/var/lib/dpkg/status", &status))
		return NULL;
	const char *version =
		word_after(pool, strstr(status.items, pool_format(pool, "\nPackage: %s\n", owner)), "\nVersion: ");
	return version ? pool_format(pool, "%s-dbgsym=%s", owner, version) : NULL;
}

static bool is_in_system_folder(const char *path)
{
	return (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) || starts_with(path, "/lib") ||
	       starts_with(path, "/bin/") || starts_with(path, "/sbin/");
}

struct debug_source module_debug_source(struct program *program, const struct module *module)
{
	struct pool *pool = &program->pool;
	if (!module->build_id.size)
		return (struct debug_source){0};
	struct debug_source source = {.build_id = build_id_text(program, &module->build_id)};
	const char *root = is_in_system_folder(module->path) ? locate_root(program, module) : NULL;
	const struct distribution *distribution = root ? find_distribution(pool, root) : NULL;
	if (!distribution)
		return source;
	if (distribution->packaging == PACKAGING_RPM)
		source.package = pool_format(pool, "debuginfo(build-id) = %s", source.build_id);
	if (distribution->packaging == PACKAGING_DPKG)
		source.package = find_dpkg_package(pool, root, module);
	if (source.package || distribution->packaging != PACKAGING_DPKG) {
		source.distribution = distribution->name;
		source.server = distribution->server;
	}
	return source;
}

bool program_has_own_types(const struct program *program)
{
	vector_each(module, &program->modules)
		if (module->has_types && !module_is_system(module))
			return true;
	return false;
}
