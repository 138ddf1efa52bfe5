# install, uninstall, deb and dist. The Makefile includes this.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions
# logrotate looks only in /etc.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),,$(PREFIX))/etc

# SOURCE:TARGET, with each source in scripts/packaging
DATA_FILES = \
	gossip-bpf.1:$(DATADIR)/man/man1/gossip-bpf.1 \
	completion.bash:$(DATADIR)/bash-completion/completions/gossip-bpf \
	completion.zsh:$(ZSHDIR)/_gossip-bpf \
	alerts.yml:$(DATADIR)/gossip-bpf/alerts.yml \
	always-on.conf:$(DATADIR)/gossip-bpf/always-on.conf \
	gossip-bpf.service:$(UNITDIR)/gossip-bpf.service \
	logrotate:$(SYSCONFDIR)/logrotate.d/gossip-bpf

# These have parts that are made from the tables in src. `make docs` brings those up to date.
GENERATED_DOCS := docs/reference.md \
	$(addprefix scripts/packaging/,gossip-bpf.1 completion.bash completion.zsh)

.PHONY: install uninstall deb dist docs

$(BUILD)/generate: $(BUILD)/scripts/packaging/generate.o $(filter-out %/src/main.o,$(OBJECTS))
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LINK_FLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

docs: $(BUILD)/generate
	$(Q)set -e; for file in $(GENERATED_DOCS); do \
		$< <$$file >$(BUILD)/generated/doc; cp $(BUILD)/generated/doc $$file; \
	done

install: $(BUILD)/gossip-bpf
	$(Q)install -D -m 755 $< "$(DESTDIR)$(BINDIR)/gossip-bpf"
	$(Q)install -D -m 755 scripts/packaging/always-on "$(DESTDIR)$(DATADIR)/gossip-bpf/always-on"
	$(Q)set -e; for pair in $(DATA_FILES); do \
		sed 's|@BINDIR@|$(BINDIR)|' "scripts/packaging/$${pair%%:*}" | \
			install -D -m 644 /dev/stdin "$(DESTDIR)$${pair#*:}"; \
	done

uninstall:
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/gossip-bpf" "$(DESTDIR)$(DATADIR)/gossip-bpf/always-on"
	$(Q)for pair in $(DATA_FILES); do rm -f "$(DESTDIR)$${pair#*:}"; done
	$(Q)rm -df "$(DESTDIR)$(DATADIR)/gossip-bpf"

deb:
	$(Q)MAKE='$(MAKE)' scripts/packaging/make-deb $(VERSION) $(BUILD)

dist: static-x86_64 static-aarch64
	$(Q)scripts/packaging/make-dist $(VERSION) $(BUILD)
