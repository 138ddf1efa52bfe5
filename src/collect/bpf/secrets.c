// SPDX-License-Identifier: MIT
#include "collect/bpf/secrets.h"

#include <ctype.h>
#include <string.h>

#include "base/globs.h"

#define BLANKS " \t"
#define QUOTES "\"'`"
#define NAME_BYTES 128
#define LEAST_BARE_BYTES 6

/* In lower case. A name is secret if any of its words is in this list. */
static const char secret_words[] =
	"*password *passwords *passwd *passphrase pass pw pwd *token tokens *secret secrets "
	"key keys apikey *accesskey *secretkey *privatekey authkey credential credentials "
	"authorization bearer ";

struct value {
	const char *start;
	size_t length; /* 0 if there is none */
};

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-';
}

/* Splits db_password, X-Api-Key or apiKey into words. What follows KeyError is no secret. */
static bool is_secret_name(const char *name, size_t length)
{
	char word[NAME_BYTES];
	size_t used = 0;

	if (globs_match_part("*Error *Exception *Warning ", name, length))
		return false;
	for (size_t i = 0; i <= length; i++) {
		bool letter = i < length && isalpha((unsigned char)name[i]);

		if (!letter ||
		    (i && isupper((unsigned char)name[i]) && islower((unsigned char)name[i - 1]))) {
			if (used && globs_match_part(secret_words, word, used))
				return true;
			used = 0;
		}
		if (letter && used < sizeof(word))
			word[used++] = (char)tolower((unsigned char)name[i]);
	}
	return false;
}

/* A quote may be escaped, as in JSON within JSON. */
static size_t quote_bytes(const char *at)
{
	size_t backslashes = strspn(at, "\\");

	return at[backslashes] && strchr(QUOTES, at[backslashes]) ? backslashes + 1 : 0;
}

/* Up to the closing quote or, without quotes, to the next blank. */
static struct value value_at(const char *at)
{
	size_t opening, length = 0;

	at += *at == 'b' && quote_bytes(at + 1); /* Python's bytes */
	opening = quote_bytes(at);
	if (!opening)
		return (struct value){ at, strcspn(at, *at == '[' ? "]\n" : BLANKS "\r\n") };
	while (at[opening + length] && at[opening + length] != '\n' &&
	       strncmp(at + opening + length, at, opening) != 0)
		length += at[opening + length] == '\\' && at[opening + length + 1] ? 2 : 1;
	return (struct value){ at + opening, length };
}

/* After "token" comes prose more often than a value, but a word with a digit is not prose. */
static struct value bare_value_at(const char *at)
{
	struct value value;

	at += strncmp(at, "is ", 3) == 0 ? 3 : 0;
	value = value_at(at);
	if (value.start == at &&
	    (value.length < LEAST_BARE_BYTES || strcspn(at, "0123456789") >= value.length))
		value.length = 0;
	return value;
}

/* name=VALUE, "name": "VALUE", name => VALUE, --name VALUE and so on. */
static struct value value_of_name(const char *name, size_t length)
{
	const char *at = name + length;
	size_t blanks;

	at += quote_bytes(at);
	at += *at == ']';
	blanks = strspn(at, BLANKS);
	at += blanks;
	if (strncmp(at, "::", 2) == 0) /* a scope in C++ or Rust */
		return (struct value){ at, 0 };
	if (*at == '=' || *at == ':' || (*at == ',' && *name == '-')) {
		at += 1 + strspn(at + 1, "=>");
		at += strspn(at, BLANKS);
		/* An Authorization value has two words: a scheme and the secret. */
		return strncasecmp(name, "authorization", length) == 0
			       ? (struct value){ at, strcspn(at, "\r\n") }
			       : value_at(at);
	}
	if (!blanks)
		return (struct value){ at, 0 };
	return *name == '-' || strncasecmp(name, "bearer", length) == 0 ? value_at(at)
									: bare_value_at(at);
}

/* `at` follows "://". A password may hold any character, so it goes up to the last @. */
static struct value password_of_url(const char *at)
{
	size_t length = strcspn(at, BLANKS "\r\n"), user = strcspn(at, ":/" BLANKS "\r\n");
	const char *end = memrchr(at, '@', length);

	if (!end || at[user] != ':' || end < at + user)
		return (struct value){ at, 0 };
	return (struct value){ at + user + 1, (size_t)(end - at) - user - 1 };
}

/* Whether a name is only a part of a path, as in "/etc/tls.key: No such file" or "token.py:12". */
static bool is_in_path(const char *text, const char *name, size_t length)
{
	const char *start = name;

	while (start > text && (is_name_char(start[-1]) || start[-1] == '.'))
		start--;
	return start > text && start[-1] == '/' && name[length] != '=';
}

void mask_secrets(struct buffer *out, const char *text)
{
	for (const char *at = text; *at;) {
		struct value value = { 0 };
		size_t length = 0;

		while (is_name_char(at[length]))
			length++;
		if (strncmp(at, "://", 3) == 0)
			value = password_of_url(at + 3);
		else if (length && is_secret_name(at, length) && !is_in_path(text, at, length))
			value = value_of_name(at, length);
		length = value.length ? (size_t)(value.start - at) : MAX(length, 1);
		buffer_append(out, at, length);
		buffer_puts(out, value.length ? MASK : "");
		at += length + value.length;
	}
}
